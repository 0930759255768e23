// File offset against time, for one run: what is shown, and the controls that change that.
/* global Axis, FileChooser, Legend, Plot, SpanRow, button, describeMark, element, factsOf,
   filesLeftOut, followGestures, formatCount, formatSize, formatTime, hideTooltip, marksInSight,
   rowsOf, showTooltip */
/* exported Chart, COLOUR_KEYS */

const COLOUR_KEYS = ['phase', 'structure', 'object', 'caller'];
const NO_FILE = {marks: [], size: 0};

function padded(low, high, fraction) {
    const margin = Math.max((high - low) * fraction, 4);
    return [low - margin, high + margin];
}

function labelled(made, label) {
    made.setAttribute('aria-label', label);
    made.title = label;
    return made;
}

class Chart {
    // The charts in `group`, which includes this one, keep to one file, scale and view.
    constructor(run, names, palettes, plotHeight, group) {
        Object.assign(this, {run, palettes, group, key: 'phase', file: NO_FILE});
        const phases = new SpanRow('phase', '', run.phases, names,
            name => this.key === 'phase' ? palettes.phase.colourOf(name) : 'var(--track)');
        phases.spreadOverLanes();
        this.plot = new Plot(this, [phases, ...rowsOf(run, names)], plotHeight);
        this.fileChooser = new FileChooser(run.files, file => this.showFile(file));
        this.keyChooser = element('select', 'colour-by');
        this.keyChooser.addEventListener('change', () =>
            group.forEach(chart => chart.colourBy(this.keyChooser.value)));
        this.legend = new Legend(name => this.showOnly(name));
        this.narrowing = element('p', 'narrowing');
        this.details = element('div', 'details');
        this.details.setAttribute('aria-live', 'polite');
        this.status = element('p', 'dim status');
        this.element = element('section', 'card chart',
            element('div', 'controls', element('h2', '', run.title || 'Offset against time'),
                ...this.fileChooser.elements, element('label', '', 'Colour by', this.keyChooser),
                this.buttons()),
            this.legend.element, this.narrowing, this.plot.element, this.details, this.status);
        followGestures(this.plot.canvas, this);
        new ResizeObserver(() => this.draw()).observe(this.plot.canvas);
    }

    buttons() {
        return element('span', 'buttons',
            labelled(button('previous', () => this.step(-1), '‹'), 'Previous read'),
            labelled(button('next', () => this.step(1), '›'), 'Next read'),
            labelled(button('zoom-out', () => this.zoom(2), '−'), 'Zoom out'),
            labelled(button('zoom-in', () => this.zoom(0.5), '+'), 'Zoom in'),
            button('reset', () => this.reset(), 'Reset'));
    }

    // Another chart takes its file of this name, or else one that has no namesake here.
    showFile(file = NO_FILE) {
        const own = new Set(this.run.files.map(each => each.name));
        for (const chart of this.group) {
            const {files} = chart.run;
            chart.file = files.find(each => each === file || each.name === file.name) ||
                files.find(each => !own.has(each.name)) || NO_FILE;
        }
        this.file = file;
        this.frame();
        for (const chart of this.group) {
            chart.fileChooser.show(chart.file);
            chart.colourBy(chart.key);
        }
    }

    // Starts on the time in which the file was read: programs spend long on starting up.
    frame() {
        const most = figure => Math.max(...this.group.map(figure));
        for (const chart of this.group) {
            const {marks} = chart.file;
            const last = marks.reduce((end, mark) => Math.max(end, mark.end), 0);
            const busy = marks.length && last > marks[0].start && chart.plot.rows.length === 1;
            chart.origin = busy ? marks[0].start : 0;
            chart.span = busy ? last - chart.origin : chart.run.duration_ns;
        }
        const home = padded(0, most(chart => chart.span), 0.03);
        const limits = padded(-most(chart => chart.origin),
            most(chart => chart.run.duration_ns - chart.origin), 0.03);
        const bytes = padded(0, most(chart => chart.file.size), 0.015);
        for (const chart of this.group) {
            const onItsClock = range => range.map(time => time + chart.origin);
            chart.time = new Axis(onItsClock(home), onItsClock(limits));
            chart.offset = new Axis(bytes, bytes);
        }
    }

    colourBy(wanted) {
        const {marks} = this.file;
        const keys = COLOUR_KEYS.filter(key => key === 'phase' || marks.some(mark => mark[key]));
        if (keys.join() !== [...this.keyChooser.options].map(option => option.text).join()) {
            this.keyChooser.replaceChildren(...keys.map(key => element('option', '', key)));
        }
        this.key = this.keyChooser.value = keys.includes(wanted) ? wanted : 'phase';
        this.legend.show(marks, this.key, this.palettes[this.key]);
        this.showOnly(null);
    }

    showOnly(name) {
        this.narrow(this.file.marks.filter(mark => name === null || mark[this.key] === name), '');
        this.legend.press(name);
    }

    concentrateOn(marks, explanation) {
        const end = marks.reduce((latest, mark) => Math.max(latest, mark.end), 0);
        this.narrow(marks, explanation);
        this.time.show(...padded(marks[0].start, end, 0.03));
        this.select(marks[0]);
    }

    narrow(marks, explanation) {
        this.marks = marks;
        this.narrowing.replaceChildren(...explanation ?
            [explanation, ' ', button('link', () => this.reset(), 'Show all')] : []);
        this.select(null);
    }

    reset() {
        for (const chart of this.group) {
            chart.time.reset();
            chart.offset.reset();
            chart.showOnly(null);
        }
    }

    zoom(factor, at) {
        const {time, offset} = this;
        const selected = this.selected || {};
        time.zoom(factor, at ? time.valueAt(at.x) : selected.start);
        if (!at || this.plot.hasOffsetAt(at.y)) {
            offset.zoom(factor, at ? offset.valueAt(at.y) : selected.low);
        }
        this.moved();
    }

    moved() {
        for (const chart of this.group.filter(each => each !== this)) {
            const shift = chart.origin - this.origin;
            chart.time.show(this.time.low + shift, this.time.high + shift);
            chart.offset.show(this.offset.low, this.offset.high);
        }
        this.group.forEach(chart => chart.redraw());
    }

    select(mark, description = mark && describeMark(mark)) {
        this.selected = mark;
        this.details.replaceChildren(...description ? factsOf(...description) : []);
        this.redraw();
    }

    selectAt(at, reach) {
        const picked = this.plot.pick(at, reach);
        this.select(picked.mark, picked.description);
    }

    // Goes through the marks that are in sight, in order of time.
    step(distance) {
        const marks = marksInSight(this.marks, this.time, this.offset);
        const at = marks.indexOf(this.selected);
        const next = at >= 0 || !Number.isFinite(distance) ? at + distance :
            distance > 0 ? 0 : Infinity;
        this.select(marks[Math.min(Math.max(next, 0), marks.length - 1)]);
    }

    endHover() {
        this.plot.outline(null);
        hideTooltip();
    }

    hover(event, at) {
        const picked = this.plot.pick(at, 8);
        this.endHover();
        if (picked.description) {
            showTooltip(event, ...picked.description);
        }
        if (picked.mark) {
            this.plot.outlineMark(picked.mark);
        }
    }

    redraw() {
        this.endHover();
        if (!this.drawPending) {
            this.drawPending = true;
            requestAnimationFrame(() => this.draw());
        }
    }

    draw() {
        const palette = this.palettes[this.key];
        this.drawPending = false;
        this.plot.draw(this.marks, mark => palette.colourOf(mark[this.key]), this.selected);
        this.status.textContent = this.describeView();
    }

    describeView() {
        if (this.file === NO_FILE) {
            return this.run.files.length ? 'This run did not read that file.' : 'No file was read.';
        }
        const {time, offset, file} = this;
        const largest = Math.max(...this.group.map(chart => chart.file.size));
        const size = Math.max(Math.min(offset.high, largest) - Math.max(offset.low, 0), 0);
        const leftOut = this.run.tracks_left_out;
        return [
            `Showing ${formatTime(time.high - time.low)} and ${formatSize(size)}.`,
            'Choose a read for its details, or step with N and P.',
            'Drag or Ctrl-scroll to zoom, shift-drag to pan, double-click to reset.',
            file.merged && 'Close accesses are merged; --include or --phase shows more detail.',
            leftOut && `${formatCount(leftOut)} more tracks are in dump --format perfetto.`,
            filesLeftOut(this.run),
        ].filter(Boolean).join(' ');
    }
}
