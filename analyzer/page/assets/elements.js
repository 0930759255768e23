// The page's elements. Names from a trace only ever become text, never markup.
/* exported element, button, swatch, prepareCanvas, pointerIn, factsOf, showTooltip, hideTooltip */

function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) {
        made.className = className;
    }
    made.append(...children);
    return made;
}

function button(className, onClick, ...children) {
    const made = element('button', className, ...children);
    made.type = 'button';
    made.addEventListener('click', onClick);
    return made;
}

function swatch(colour) {
    const made = element('span', 'swatch');
    made.style.background = colour;
    return made;
}

// Clears a canvas, and returns a context that draws in CSS pixels.
function prepareCanvas(canvas) {
    const scale = window.devicePixelRatio;
    canvas.width = Math.round(canvas.clientWidth * scale);
    canvas.height = Math.round(canvas.clientHeight * scale);
    const context = canvas.getContext('2d');
    context.scale(scale, scale);
    context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
    context.textBaseline = 'middle';
    return context;
}

function pointerIn(canvas, event) {
    const box = canvas.getBoundingClientRect();
    return {x: event.clientX - box.left, y: event.clientY - box.top};
}

// `facts` are pairs of a label and a value; those without a value are left out.
function factsOf(title, facts) {
    const rows = facts.filter(([, value]) => value).map(([label, value]) =>
        element('div', '', element('dt', '', label), element('dd', '', value)));
    return [element('strong', '', title), element('dl', '', ...rows)];
}

function showTooltip(event, title, facts) {
    const GAP = 14;
    const tooltip = document.getElementById('tooltip');
    tooltip.replaceChildren(...factsOf(title, facts));
    tooltip.hidden = false;
    const beside = (at, size, room) =>
        `${Math.max(0, at + GAP + size > room ? at - GAP - size : at + GAP)}px`;
    const page = document.documentElement;
    tooltip.style.left = beside(event.clientX, tooltip.offsetWidth, page.clientWidth);
    tooltip.style.top = beside(event.clientY, tooltip.offsetHeight, page.clientHeight);
}

function hideTooltip() {
    document.getElementById('tooltip').hidden = true;
}
