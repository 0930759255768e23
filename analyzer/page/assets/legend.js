// The names that a chart's colours stand for, with their shares of the bytes.
/* global button, element, formatCount, formatPercent, swatch */
/* exported Legend */

class Legend {
    // Choosing a name shows it alone, so that nothing rests on telling colours apart.
    constructor(onChoice) {
        this.onChoice = onChoice;
        this.element = element('div', 'legend');
        this.entries = new Map();
    }

    show(marks, key, palette) {
        const bytes = new Map();
        let all = 0;
        for (const mark of marks) {
            bytes.set(mark[key], (bytes.get(mark[key]) || 0) + mark.weight);
            all += mark.weight;
        }
        this.entries.clear();
        this.element.replaceChildren();
        this.append([...bytes].map(([name, own]) =>
            ({name, share: formatPercent(own / (all || 1)), colour: palette.colourOf(name)})));
    }

    append(items) {
        const AT_ONCE = 64;
        const made = items.slice(0, AT_ONCE).map(({name, share, colour}) => {
            const entry = button('', () => this.onChoice(name === this.alone ? null : name),
                swatch(colour), element('bdi', '', name || '(none)'));
            entry.dataset.share = share;
            this.entries.set(name, entry);
            return entry;
        });
        this.element.append(...made);
        if (items.length > AT_ONCE) {
            const more = button('link', () => {
                more.remove();
                this.append(items.slice(AT_ONCE))[0].focus();
            }, `and ${formatCount(items.length - AT_ONCE)} more`);
            this.element.append(more);
        }
        this.press(this.alone);
        return made;
    }

    // The entries stay as they are, so the one that has the focus keeps it.
    press(alone) {
        this.alone = alone;
        for (const [name, entry] of this.entries) {
            entry.setAttribute('aria-pressed', name === alone);
            entry.classList.toggle('faded', alone !== null && name !== alone);
            entry.title = name === alone ? 'Show all' : 'Show only this';
        }
    }
}
