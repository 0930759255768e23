// File offset against time, for one run.
/* global Axis, SpanRow, baseName, button, describeMark, drawMarks, element, followGestures,
   formatCount, formatSize, formatTime, hideTooltip, markBox, markNear, prepareCanvas, rowsOf,
   showTooltip, sizeTicks, themeColour, timeTicks */
/* exported Chart */

const TIME_AXIS_HEIGHT = 26;
const RIGHT_MARGIN = 12;

function padded(low, high, fraction) {
    const margin = Math.max((high - low) * fraction, 4);
    return [low - margin, high + margin];
}

function chooser(label, className, options, onChange) {
    const select =
        element('select', className, ...options.map(text => element('option', '', text)));
    select.addEventListener('change', () => onChange(select.selectedIndex));
    return {select, label: element('label', '', label, select)};
}

class Chart {
    constructor(run, names, palettes, plotHeight) {
        this.run = run;
        this.palettes = palettes;
        this.plotHeight = plotHeight;
        this.files = run.files.filter(file => file.marks);
        this.phaseRow = new SpanRow('phase', '', run.phases, names,
            name => this.key === 'phase' ? palettes.phase.seriesOf(name) : 'track');
        this.rows = rowsOf(run, names);
        this.leftMargin = this.rows.length ? 150 : 92;
        this.key = 'phase';
        this.drawn = [];
        this.build();
        this.showFile(0);
    }

    build() {
        const names = this.files.map(file => baseName(file.path));
        const distinct = new Set(names).size === names.length;
        this.fileChooser = chooser('File', 'file',
            distinct ? names : this.files.map(file => file.path), index => this.showFile(index));
        this.keyChooser = chooser('Colour by', 'colour-by', ['phase', 'structure'],
            () => this.colourBy(this.keyChooser.select.value));
        this.legend = element('div', 'legend');
        this.status = element('p', 'dim status');
        this.outlineBox = element('div', 'outline');
        this.canvas = element('canvas');
        this.canvas.tabIndex = 0;
        this.canvas.setAttribute('role', 'img');
        this.canvas.setAttribute('aria-label', 'File offset against time');
        this.canvas.style.height = `${this.rows.reduce((sum, row) => sum + row.height,
            this.phaseRow.height + this.plotHeight + TIME_AXIS_HEIGHT)}px`;
        this.element = element('section', 'card chart',
            element('div', 'controls', element('h2', '', this.run.title || 'Offset against time'),
                this.fileChooser.label, this.keyChooser.label,
                button('reset', () => this.reset(), 'Reset zoom')),
            this.legend, element('div', 'plot', this.canvas, this.outlineBox), this.status);
        followGestures(this.canvas, this);
        new ResizeObserver(() => this.draw()).observe(this.canvas);
    }

    // Starts on the time in which this file was read: programs spend long on starting up.
    showFile(index) {
        this.file = this.files[index] || {marks: [], size: 0};
        const {marks, size} = this.file;
        const whole = padded(0, this.run.duration_ns, 0.03);
        const last = marks.reduce((end, mark) => Math.max(end, mark.end), 0);
        const busy = marks.length && last > marks[0].start && !this.rows.length;
        this.time = new Axis(busy ? padded(marks[0].start, last, 0.03) : whole, whole);
        this.offset = new Axis(padded(0, size, 0.015), padded(0, size, 0.015));
        this.fileChooser.select.selectedIndex = index;
        this.keyChooser.select.disabled = !this.file.has_layout;
        this.colourBy(this.file.has_layout ? this.key : 'phase');
    }

    // Choosing a name in the legend shows it alone, so that nothing rests on telling colours apart.
    colourBy(key, alone = null) {
        const MOST_ENTRIES = 30;
        this.key = this.keyChooser.select.value = key;
        this.marks = this.file.marks.filter(mark => alone === null || mark[key] === alone);
        const names = [...new Set(this.file.marks.map(mark => mark[key]))];
        const more = names.length - MOST_ENTRIES;
        this.legend.replaceChildren(...names.slice(0, MOST_ENTRIES).map(name => {
            const swatch = element('span', 'swatch');
            swatch.style.background = `var(--${this.palettes[key].seriesOf(name)})`;
            const entry =
                button('', () => this.colourBy(key, name === alone ? null : name), swatch, name);
            entry.setAttribute('aria-pressed', name === alone);
            entry.classList.toggle('faded', alone !== null && name !== alone);
            entry.title = name === alone ? 'Show all' : 'Show only this';
            return entry;
        }), more > 0 ? `and ${formatCount(more)} more` : '');
        this.changed();
    }

    reset() {
        this.time.reset();
        this.offset.reset();
        this.changed();
    }

    changed() {
        this.endHover();
        if (!this.drawPending) {
            this.drawPending = true;
            requestAnimationFrame(() => this.draw());
        }
    }

    outline(from, to) {
        Object.assign(this.outlineBox.style, {
            display: 'block',
            left: `${Math.min(from.x, to.x)}px`, width: `${Math.abs(to.x - from.x)}px`,
            top: `${Math.min(from.y, to.y)}px`, height: `${Math.abs(to.y - from.y)}px`,
        });
    }

    endHover() {
        this.outlineBox.style.display = 'none';
        hideTooltip();
    }

    hover(event, at) {
        const {time, offset} = this;
        const row = [this.phaseRow, ...this.rows]
            .find(r => at.y >= r.top && at.y < r.top + r.height);
        const mark = !row && markNear(this.drawn, time, offset, at);
        const description = row ? row.describe(time, at.x) : mark && describeMark(mark);
        this.endHover();
        if (!description || at.x < time.lowPixel) {
            return;
        }
        showTooltip(event, ...description);
        if (mark) {
            const box = markBox(mark, time, offset, 9);
            this.outline(
                {x: Math.max(box.left, time.lowPixel), y: Math.max(box.top, offset.highPixel)},
                {x: Math.min(box.right, time.highPixel), y: Math.min(box.bottom, offset.lowPixel)});
        }
    }

    drawAxes(context) {
        const {time, offset} = this;
        const width = time.highPixel - time.lowPixel;
        const [grid, label] = [themeColour('grid'), themeColour('dim')];
        context.textAlign = 'right';
        for (const tick of sizeTicks(Math.max(offset.low, 0), offset.high, this.plotHeight / 40)) {
            const y = Math.round(offset.pixelOf(tick.value));
            context.fillStyle = grid;
            context.fillRect(time.lowPixel, y, width, 1);
            context.fillStyle = label;
            context.fillText(tick.label, time.lowPixel - 8, y, this.leftMargin - 10);
        }
        context.textAlign = 'center';
        for (const tick of timeTicks(Math.max(time.low, 0), time.high, Math.max(width / 100, 1))) {
            const x = Math.round(time.pixelOf(tick.value));
            context.fillStyle = grid;
            context.fillRect(x, offset.highPixel, 1, this.plotHeight + 4);
            context.fillStyle = label;
            if (x + context.measureText(tick.label).width / 2 < this.canvas.clientWidth) {
                context.fillText(tick.label, x, offset.lowPixel + TIME_AXIS_HEIGHT / 2 + 1);
            }
        }
    }

    drawRow(context, row, top) {
        const MOST_CHARACTERS = 22;
        const label = row.label.length > MOST_CHARACTERS ?
            `…${row.label.slice(1 - MOST_CHARACTERS)}` : row.label;
        row.top = top;
        row.draw(context, this.time, top);
        context.textAlign = 'right';
        context.fillStyle = themeColour('dim');
        context.fillText(label, this.leftMargin - 8, top + row.height / 2, this.leftMargin - 10);
        return top + row.height;
    }

    draw() {
        const {time, offset, key} = this;
        const context = prepareCanvas(this.canvas);
        this.drawPending = false;
        time.place(this.leftMargin, this.canvas.clientWidth - RIGHT_MARGIN);
        const top = this.drawRow(context, this.phaseRow, 0);
        offset.place(top + this.plotHeight, top);
        this.drawAxes(context);
        this.rows.reduce((at, row) => this.drawRow(context, row, at),
            offset.lowPixel + TIME_AXIS_HEIGHT);

        context.beginPath();
        context.rect(time.lowPixel, top, time.highPixel - time.lowPixel, this.plotHeight);
        context.clip();
        this.drawn = drawMarks(context, this.marks, time, offset,
            mark => this.palettes[key].seriesOf(mark[key]));
        this.status.textContent = this.describeView();
    }

    describeView() {
        if (!this.files.length) {
            return 'No file was read.';
        }
        const {time, offset, file} = this;
        const size = Math.max(Math.min(offset.high, file.size) - Math.max(offset.low, 0), 0);
        const leftOut = this.run.tracks_left_out;
        return [
            `Showing ${formatTime(time.high - time.low)} and ${formatSize(size)}.`,
            'Drag or scroll to zoom, shift-drag to pan, double-click to reset.',
            file.merged ? 'Close accesses are merged; --phase or --pid shows more detail.' : '',
            leftOut ? `${formatCount(leftOut)} more tracks are in dump --format perfetto.` : '',
        ].join(' ').trim();
    }
}
