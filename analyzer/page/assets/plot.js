// The canvas of a chart: its axes, the rows on its clock, and the marks.
/* global describeMark, drawMarks, element, markBox, markNear, prepareCanvas, sizeTicks,
   themeColour, timeTicks */
/* exported Plot */

const TIME_AXIS_HEIGHT = 26;
const RIGHT_MARGIN = 12;
const NARROW = 500;

class Plot {
    // `view` has the axes `time` and `offset`. The first row goes above the marks.
    constructor(view, rows, height) {
        this.view = view;
        this.rows = rows;
        this.height = height;
        this.drawn = [];
        this.outlineBox = element('div', 'outline');
        this.canvas = element('canvas');
        this.canvas.tabIndex = 0;
        this.canvas.setAttribute('role', 'application');
        this.canvas.setAttribute('aria-label',
            'File offset against time. N and P step through the reads.');
        this.canvas.style.height =
            `${rows.reduce((sum, row) => sum + row.height, height + TIME_AXIS_HEIGHT)}px`;
        this.element = element('div', 'plot', this.canvas, this.outlineBox);
    }

    hasOffsetAt(y) {
        return y >= this.view.offset.highPixel && y <= this.view.offset.lowPixel;
    }

    // What is at a point, as {description, mark}. Either may be absent.
    pick(at, reach) {
        const {time, offset} = this.view;
        const row = this.rows.find(each => at.y >= each.top && at.y < each.top + each.height);
        const mark = !row && markNear(this.drawn, time, offset, at, reach);
        const description = row ? row.describe(time, at) : mark && describeMark(mark);
        return description && at.x >= time.lowPixel ? {description, mark} : {};
    }

    outline(from, to) {
        this.outlineBox.hidden = !from;
        if (from) {
            Object.assign(this.outlineBox.style, {
                left: `${Math.min(from.x, to.x)}px`, width: `${Math.abs(to.x - from.x)}px`,
                top: `${Math.min(from.y, to.y)}px`, height: `${Math.abs(to.y - from.y)}px`,
            });
        }
    }

    outlineMark(mark) {
        const {time, offset} = this.view;
        const box = markBox(mark, time, offset, 9);
        this.outline(
            {x: Math.max(box.left, time.lowPixel), y: Math.max(box.top, offset.highPixel)},
            {x: Math.min(box.right, time.highPixel), y: Math.min(box.bottom, offset.lowPixel)});
    }

    drawAxes(context) {
        const {time, offset} = this.view;
        const width = time.highPixel - time.lowPixel;
        const [grid, label] = [themeColour('grid'), themeColour('dim')];
        context.textAlign = 'right';
        for (const tick of sizeTicks(Math.max(offset.low, 0), offset.high, this.height / 40)) {
            const y = Math.round(offset.pixelOf(tick.value));
            context.fillStyle = grid;
            context.fillRect(time.lowPixel, y, width, 1);
            context.fillStyle = label;
            context.fillText(tick.label, time.lowPixel - 8, y, time.lowPixel - 10);
        }
        context.textAlign = 'center';
        for (const tick of timeTicks(Math.max(time.low, 0), time.high, Math.max(width / 90, 2))) {
            const x = Math.round(time.pixelOf(tick.value));
            context.fillStyle = grid;
            context.fillRect(x, offset.highPixel, 1, this.height + 4);
            context.fillStyle = label;
            if (x + context.measureText(tick.label).width / 2 < this.canvas.clientWidth) {
                context.fillText(tick.label, x, offset.lowPixel + TIME_AXIS_HEIGHT / 2 + 1);
            }
        }
    }

    drawRow(context, row, top) {
        const {time} = this.view;
        const most = Math.floor(time.lowPixel / 6.7);
        const label = row.label.length > most ? `…${row.label.slice(1 - most)}` : row.label;
        row.top = top;
        row.draw(context, time, top);
        context.textAlign = 'right';
        context.fillStyle = themeColour('dim');
        context.fillText(label, time.lowPixel - 8, top + row.height / 2, time.lowPixel - 10);
        return top + row.height;
    }

    draw(marks, colourOf, selected) {
        const {time, offset} = this.view;
        const [first, ...others] = this.rows;
        const context = prepareCanvas(this.canvas);
        const width = this.canvas.clientWidth;
        time.place(width < NARROW ? 66 : others.length ? 150 : 92, width - RIGHT_MARGIN);
        const top = this.drawRow(context, first, 0);
        offset.place(top + this.height, top);
        this.drawAxes(context);
        others.reduce((at, row) => this.drawRow(context, row, at),
            offset.lowPixel + TIME_AXIS_HEIGHT);

        context.beginPath();
        context.rect(time.lowPixel, top, time.highPixel - time.lowPixel, this.height);
        context.clip();
        this.drawn = drawMarks(context, marks, time, offset, colourOf);
        if (selected) {
            const box = markBox(selected, time, offset, 13);
            context.strokeStyle = themeColour('text');
            context.lineWidth = 2;
            context.strokeRect(box.left, box.top, box.right - box.left, box.bottom - box.top);
        }
    }
}
