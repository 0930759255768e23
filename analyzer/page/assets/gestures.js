// What the mouse, a finger and the keys do to a chart.
/* global pointerIn, hideTooltip */
/* exported followGestures */

const LEAST_DRAG = 6;

// A drag that starts on a row, or is a finger's, concerns only the time.
function draggedBox(chart, drag, at) {
    const {highPixel, lowPixel} = chart.offset;
    return drag.timeOnly ? [{x: drag.from.x, y: highPixel}, {x: at.x, y: lowPixel}] :
        [drag.from, {x: at.x, y: Math.min(Math.max(at.y, highPixel), lowPixel)}];
}

function pan(chart, drag, at) {
    const {time, offset} = chart;
    time.pan((drag.from.x - at.x) / (time.highPixel - time.lowPixel));
    if (!drag.timeOnly) {
        offset.pan((drag.from.y - at.y) / (offset.highPixel - offset.lowPixel));
    }
    drag.from = at;
    chart.moved();
}

function endDrag(chart, drag, at, isTouch) {
    const {time, offset} = chart;
    const [from, to] = draggedBox(chart, drag, at);
    const across = Math.abs(to.x - from.x) > LEAST_DRAG;
    const down = !drag.timeOnly && Math.abs(to.y - from.y) > LEAST_DRAG;
    if (across) {
        time.show(time.valueAt(from.x), time.valueAt(to.x));
    }
    if (down) {
        offset.show(offset.valueAt(from.y), offset.valueAt(to.y));
    }
    if (across || down) {
        chart.moved();
    } else {
        chart.selectAt(at, isTouch ? 24 : 8);
    }
}

function followDrags(canvas, chart) {
    let drag = null;
    canvas.addEventListener('pointerdown', event => {
        const from = pointerIn(canvas, event);
        if (event.button === 0 && event.isPrimary) {
            drag = {from, pans: event.shiftKey,
                timeOnly: event.pointerType === 'touch' || !chart.plot.hasOffsetAt(from.y)};
            canvas.setPointerCapture(event.pointerId);
        }
    });
    canvas.addEventListener('pointermove', event => {
        const at = pointerIn(canvas, event);
        if (!drag) {
            chart.hover(event, at);
        } else if (drag.pans) {
            pan(chart, drag, at);
        } else {
            hideTooltip();
            chart.plot.outline(...draggedBox(chart, drag, at));
        }
    });
    canvas.addEventListener('pointerup', event => {
        if (drag && !drag.pans) {
            endDrag(chart, drag, pointerIn(canvas, event), event.pointerType === 'touch');
        }
        drag = null;
    });
    canvas.addEventListener('pointercancel', () => {
        drag = null;
        chart.endHover();
    });
}

function followKeys(canvas, chart) {
    const panning = (axis, fraction) => () => {
        chart[axis].pan(fraction);
        chart.moved();
    };
    const actions = new Map([
        ['+', () => chart.zoom(0.5)], ['=', () => chart.zoom(0.5)], ['-', () => chart.zoom(2)],
        ['0', () => chart.reset()], ['escape', () => chart.select(null)],
        ['arrowleft', panning('time', -0.2)], ['arrowright', panning('time', 0.2)],
        ['arrowdown', panning('offset', -0.2)], ['arrowup', panning('offset', 0.2)],
        ['n', () => chart.step(1)], ['enter', () => chart.step(1)], ['p', () => chart.step(-1)],
        ['home', () => chart.step(-Infinity)], ['end', () => chart.step(Infinity)],
    ]);
    canvas.addEventListener('keydown', event => {
        const action = actions.get(event.key.toLowerCase());
        if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
            event.preventDefault();
            action();
        }
    });
    canvas.addEventListener('focus', () => {
        if (!chart.selected && canvas.matches(':focus-visible')) {
            chart.step(1);
        }
    });
}

function followGestures(canvas, chart) {
    followDrags(canvas, chart);
    followKeys(canvas, chart);
    canvas.addEventListener('dblclick', () => chart.reset());
    canvas.addEventListener('pointerleave', () => chart.endHover());
    // The wheel alone scrolls the page. A pinch on a touchpad comes as the wheel with Ctrl.
    canvas.addEventListener('wheel', event => {
        if (event.ctrlKey || event.metaKey) {
            event.preventDefault();
            const power = Math.min(Math.max(event.deltaY / 200, -1), 1);
            chart.zoom(2 ** power, pointerIn(canvas, event));
        }
    }, {passive: false});
}
