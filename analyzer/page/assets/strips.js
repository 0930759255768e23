// For each file, which parts were not read, read, and read again.
/* global baseName, button, element, formatCount, formatPercent, formatSize, hideTooltip,
   pointerIn, prepareCanvas, showTooltip, themeColour */
/* exported Strip, stripsCard */

class Strip {
    constructor(file) {
        this.file = file;
        this.canvas = element('canvas');
        this.canvas.setAttribute('role', 'img');
        this.canvas.setAttribute('aria-label', `Coverage of ${file.path}`);
        this.canvas.addEventListener('pointermove', event => this.hover(event));
        this.canvas.addEventListener('pointerleave', hideTooltip);
        new ResizeObserver(() => this.draw()).observe(this.canvas);
    }

    cell(index) {
        const {cell_size: cellSize, cells} = this.file.strip;
        const start = index * cellSize;
        const size = Math.min(cellSize, this.file.size - start);
        return {start, size, unique: cells[2 * index], again: cells[2 * index + 1]};
    }

    // A column's height is the share of its bytes; any byte at all gives it a visible one.
    draw() {
        const {clientWidth: width, clientHeight: height} = this.canvas;
        const context = prepareCanvas(this.canvas);
        const [once, again] = [themeColour('read'), themeColour('read-again')];
        const pixelOf = offset => Math.round(width * offset / this.file.size);
        for (let index = 0; 2 * index < this.file.strip.cells.length; index++) {
            const cell = this.cell(index);
            const column = (bytes, least, colour) => {
                const tall = bytes && Math.max(height * bytes / cell.size, least);
                const left = pixelOf(cell.start);
                context.fillStyle = colour;
                context.fillRect(left, height - tall,
                    Math.max(pixelOf(cell.start + cell.size) - left, 1), tall);
            };
            column(cell.unique, 5, once);
            column(Math.min(cell.again, cell.unique), 3, again);
        }
    }

    hover(event) {
        const {strip, size} = this.file;
        const offset = size * pointerIn(this.canvas, event).x / this.canvas.clientWidth;
        const cell =
            this.cell(Math.floor(Math.min(Math.max(offset, 0), size - 1) / strip.cell_size));
        showTooltip(event,
            `Bytes ${formatCount(cell.start)} to ${formatCount(cell.start + cell.size - 1)}`, [
                ['unread', formatSize(cell.size - cell.unique)],
                ['read', formatSize(cell.unique)],
                ['read again', formatSize(cell.again)],
            ]);
    }
}

function stripRow(file, strip, choose) {
    const name = baseName(file.path);
    const label = file.marks ? button('link', choose, name) : element('span', '', name);
    const covered = formatPercent(file.size ? file.unique_bytes / file.size : 0);
    label.title = file.path;
    return [
        label,
        strip ? strip.canvas : element('span'),
        element('span', 'number dim', `${covered} of ${formatSize(file.size)}`),
    ];
}

// `strips` has one for each of the run's files, or null; `choose` is given a file's index.
function stripsCard(run, strips, choose) {
    const key = [['unread', 'unread'], ['read', 'read'], ['read-again', 'read again']]
        .map(([colour, text]) => {
            const swatch = element('span', 'swatch');
            swatch.style.background = `var(--${colour})`;
            return element('span', '', swatch, text);
        });
    const more = run.file_count - run.files.length;
    return element('section', 'card',
        element('div', 'controls',
            element('h2', '', run.title ? `Coverage ${run.title.toLowerCase()}` : 'Coverage'),
            element('div', 'legend', ...key)),
        element('div', 'strips',
            ...run.files.flatMap((file, i) => stripRow(file, strips[i], () => choose(i)))),
        more ? element('p', 'dim', `… and ${formatCount(more)} more; --include picks files`) : '');
}
