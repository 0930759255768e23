// What part of time and of a file is in sight.
/* exported Axis */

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
