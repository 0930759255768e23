// Which colour stands for which name. page.css has the first ones, for light and for dark.
/* exported themeColour, paint, Palette */

const SERIES_COUNT = 7;
const GOLDEN_ANGLE = 137.508;

function themeColour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// A colour as a style has it, made fit for a canvas.
function paint(colour) {
    return colour.replace(/var\(--([\w-]+)\)/, (whole, name) => themeColour(name));
}

// Each name has a colour, the same in every chart, and the weightiest get the most distinct ones.
class Palette {
    constructor() {
        this.weights = new Map();
        this.colours = new Map();
    }

    count(name, weight) {
        if (name && name !== 'unattributed') {
            this.weights.set(name, (this.weights.get(name) || 0) + weight);
        }
    }

    // The rest go round the hues in the order that they appear, so that neighbours differ.
    settle() {
        [...this.weights].sort((a, b) => b[1] - a[1]).slice(0, SERIES_COUNT)
            .forEach(([name], rank) => this.colours.set(name, `var(--series-${rank + 1})`));
        [...this.weights.keys()].filter(name => !this.colours.has(name)).forEach((name, index) => {
            const hue = Math.round(index * GOLDEN_ANGLE) % 360;
            this.colours.set(name, `hsl(${hue}, 65%, ${[42, 55, 66][index % 3]}%)`);
        });
    }

    colourOf(name) {
        return this.colours.get(name) || 'var(--series-other)';
    }
}
