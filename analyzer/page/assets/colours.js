// Which colour stands for which name. page.css has the colours, for light and for dark.
/* exported themeColour, Palette */

const SERIES_COUNT = 7;

function themeColour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// The names with most weight get a colour each, the same in every chart; the rest share one.
class Palette {
    constructor() {
        this.weights = new Map();
        this.series = new Map();
    }

    count(name, weight) {
        this.weights.set(name, (this.weights.get(name) || 0) + weight);
    }

    settle() {
        [...this.weights].sort((a, b) => b[1] - a[1]).slice(0, SERIES_COUNT)
            .forEach(([name], rank) => this.series.set(name, `series-${rank + 1}`));
    }

    seriesOf(name) {
        return this.series.get(name) || 'series-other';
    }
}
