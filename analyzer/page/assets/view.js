// What part of time and of a file is in sight, and the gestures that change that.
/* global pointerIn, hideTooltip */
/* exported Axis, followGestures */

const SMALLEST_SPAN = 8;

class Axis {
    // `home` is the range to start with; the view stays within `limits`.
    constructor(home, limits) {
        this.home = home;
        this.limits = limits;
        this.reset();
    }

    reset() {
        [this.low, this.high] = this.home;
    }

    // The pixels that `low` and `high` are drawn at.
    place(lowPixel, highPixel) {
        this.lowPixel = lowPixel;
        this.highPixel = highPixel;
    }

    pixelOf(value) {
        return this.lowPixel +
            (value - this.low) * (this.highPixel - this.lowPixel) / (this.high - this.low);
    }

    valueAt(pixel) {
        return this.low +
            (pixel - this.lowPixel) * (this.high - this.low) / (this.highPixel - this.lowPixel);
    }

    show(from, to) {
        const [least, most] = this.limits;
        const span = Math.min(Math.max(Math.abs(to - from), SMALLEST_SPAN), most - least);
        this.low = Math.min(Math.max((from + to - span) / 2, least), most - span);
        this.high = this.low + span;
    }

    zoom(factor, centre = (this.low + this.high) / 2) {
        if (factor > 1 || this.high - this.low > SMALLEST_SPAN) {
            this.show(centre + (this.low - centre) * factor,
                centre + (this.high - centre) * factor);
        }
    }

    pan(fraction) {
        const distance = (this.high - this.low) * fraction;
        this.show(this.low + distance, this.high + distance);
    }
}

function followDrags(canvas, chart) {
    const LEAST_DRAG = 6;
    let drag = null;
    canvas.addEventListener('pointerdown', event => {
        if (event.button === 0) {
            drag = {from: pointerIn(canvas, event), pans: event.shiftKey};
            canvas.setPointerCapture(event.pointerId);
        }
    });
    canvas.addEventListener('pointermove', event => {
        const at = pointerIn(canvas, event);
        if (!drag) {
            chart.hover(event, at);
        } else if (drag.pans) {
            const {time, offset} = chart;
            time.pan((drag.from.x - at.x) / (time.highPixel - time.lowPixel));
            offset.pan((drag.from.y - at.y) / (offset.highPixel - offset.lowPixel));
            drag.from = at;
            chart.changed();
        } else {
            hideTooltip();
            chart.outline(drag.from, at);
        }
    });
    canvas.addEventListener('pointerup', event => {
        const at = pointerIn(canvas, event);
        if (drag && !drag.pans && Math.abs(at.x - drag.from.x) > LEAST_DRAG) {
            chart.time.show(chart.time.valueAt(drag.from.x), chart.time.valueAt(at.x));
        }
        if (drag && !drag.pans && Math.abs(at.y - drag.from.y) > LEAST_DRAG) {
            chart.offset.show(chart.offset.valueAt(drag.from.y), chart.offset.valueAt(at.y));
        }
        drag = null;
        chart.changed();
    });
    canvas.addEventListener('pointercancel', () => {
        drag = null;
        chart.changed();
    });
}

function followKeys(canvas, chart) {
    const zoomBoth = factor => [chart.time, chart.offset].forEach(axis => axis.zoom(factor));
    const actions = new Map([
        ['+', () => zoomBoth(0.5)], ['=', () => zoomBoth(0.5)], ['-', () => zoomBoth(2)],
        ['0', () => chart.reset()],
        ['ArrowLeft', () => chart.time.pan(-0.2)], ['ArrowRight', () => chart.time.pan(0.2)],
        ['ArrowDown', () => chart.offset.pan(-0.2)], ['ArrowUp', () => chart.offset.pan(0.2)],
    ]);
    canvas.addEventListener('keydown', event => {
        if (actions.has(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
            event.preventDefault();
            actions.get(event.key)();
            chart.changed();
        }
    });
}

function followGestures(canvas, chart) {
    followDrags(canvas, chart);
    followKeys(canvas, chart);
    canvas.addEventListener('dblclick', () => chart.reset());
    canvas.addEventListener('pointerleave', () => chart.endHover());
    canvas.addEventListener('wheel', event => {
        const {time, offset} = chart;
        // With nothing to zoom out of, the wheel scrolls the page as usual.
        if (event.deltaY > 0 && [time, offset].every(axis =>
            axis.high - axis.low >= axis.home[1] - axis.home[0])) {
            return;
        }
        event.preventDefault();
        const at = pointerIn(canvas, event);
        const factor = 2 ** (Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY) / 200, 1));
        time.zoom(factor, time.valueAt(at.x));
        offset.zoom(factor, offset.valueAt(at.y));
        chart.changed();
    }, {passive: false});
}
