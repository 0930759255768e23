// For each file, which parts were not read, read, and read again.
/* global button, element, filesLeftOut, formatCount, formatPercent, formatSize, hideTooltip,
   pointerIn, prepareCanvas, showTooltip, swatch, themeColour */
/* exported stripsCard */

const CELL_FIELDS = 3;

class Strip {
    constructor(file) {
        this.file = file;
        this.count = file.strip.cells.length / CELL_FIELDS;
        this.at = 0;
        this.canvas = element('canvas');
        this.canvas.tabIndex = 0;
        this.canvas.setAttribute('role', 'application');
        this.canvas.setAttribute('aria-label', `Coverage of ${file.path}. Arrows move along it.`);
        const listen = (type, act) => this.canvas.addEventListener(type, act);
        ['pointermove', 'pointerdown'].forEach(type => listen(type, event => this.point(event)));
        listen('pointerleave', event => event.pointerType === 'touch' || hideTooltip());
        listen('focus', () => this.canvas.matches(':focus-visible') && this.explain(this.at));
        listen('blur', hideTooltip);
        listen('keydown', event => this.press(event));
        new ResizeObserver(() => this.draw()).observe(this.canvas);
    }

    cell(index) {
        const {cell_size: cellSize, cells} = this.file.strip;
        const start = index * cellSize;
        const [unique, again, repeats] =
            cells.slice(CELL_FIELDS * index, CELL_FIELDS * (index + 1));
        return {start, size: Math.min(cellSize, this.file.size - start), unique, again, repeats};
    }

    // The coloured area is the true share. A line below it finds the bytes too few to see.
    draw() {
        const {clientWidth: width, clientHeight: height} = this.canvas;
        const context = prepareCanvas(this.canvas);
        const [once, again] = [themeColour('read'), themeColour('read-again')];
        const pixelOf = offset => Math.round(width * offset / this.file.size);
        for (let index = 0; index < this.count; index++) {
            const cell = this.cell(index);
            const left = pixelOf(cell.start);
            const wide = pixelOf(cell.start + cell.size) - left;
            const column = (tall, colour, least = 0) => {
                context.fillStyle = colour;
                context.fillRect(left, height - tall, Math.max(wide, least), tall);
            };
            column(Math.sign(cell.unique), once, 1);
            column(height * cell.unique / cell.size, once);
            column(height * cell.again / cell.size, again);
        }
    }

    point(event) {
        const offset = this.file.size * pointerIn(this.canvas, event).x / this.canvas.clientWidth;
        this.explain(Math.floor(offset / this.file.strip.cell_size));
    }

    press(event) {
        const distance = {ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity}[event.key];
        if (distance) {
            event.preventDefault();
            this.explain(this.at + distance);
        }
    }

    explain(index) {
        this.at = Math.min(Math.max(index, 0), this.count - 1);
        const cell = this.cell(this.at);
        const box = this.canvas.getBoundingClientRect();
        const bound = cell.again && !this.file.strip.exact ? 'at most ' : '';
        const repeats = cell.repeats ? `, with ${formatSize(cell.repeats)} of repeats` : '';
        const range = `${formatCount(cell.start)} to ${formatCount(cell.start + cell.size - 1)}`;
        const at = {clientX: box.left + box.width * cell.start / this.file.size,
            clientY: box.top + box.height / 2};
        showTooltip(at, `Bytes ${range}${repeats}`, [
            ['unread', formatSize(cell.size - cell.unique)],
            ['read', formatSize(cell.unique)],
            ['read again', bound + formatSize(cell.again)],
        ]);
    }
}

function stripRow(file, choose, pictures) {
    const label = button('link', () => choose(file), file.name);
    const covered = formatPercent(file.size ? file.unique_bytes / file.size : 0);
    const strip = file.strip && new Strip(file);
    label.title = file.path;
    pictures.push(...strip ? [strip] : []);
    return [
        label,
        element('span', 'number dim', `${covered} of ${formatSize(file.size)}`),
        strip ? strip.canvas : element('span'),
    ];
}

// `choose` is given a file. The strips join `pictures` as they are made.
function stripsCard(run, choose, pictures) {
    const AT_ONCE = 40;
    const key = [['unread', 'unread'], ['read', 'read'], ['read-again', 'read again']]
        .map(([colour, text]) => element('span', '', swatch(`var(--${colour})`), text));
    const rows = element('div', 'strips');
    let shown = 0;
    const showMore = () => {
        const added = run.files.slice(shown, shown += AT_ONCE)
            .flatMap(file => stripRow(file, choose, pictures));
        rows.append(...added);
        more.textContent = `and ${formatCount(run.files.length - shown)} more files`;
        more.hidden = shown >= run.files.length;
        return added[0];
    };
    const more = button('link more', () => showMore().focus());
    showMore();
    return element('section', 'card',
        element('div', 'controls',
            element('h2', '', run.title ? `Coverage ${run.title.toLowerCase()}` : 'Coverage'),
            element('div', 'legend', ...key)),
        rows, more, element('p', 'dim', filesLeftOut(run)));
}
