// Builds the pictures from the data that the page carries.
/* global COLOUR_KEYS, Chart, Palette, decodeMarks, hideTooltip, linkFindings, stripsCard */

// A name weighs its share of the marks and of the bytes, so that a few large chunks count too.
function palettesFor(runs, names) {
    const palettes = Object.fromEntries(COLOUR_KEYS.map(key => [key, new Palette()]));
    const marks = runs.flatMap(run => run.files).flatMap(file => file.marks);
    const bytes = marks.reduce((sum, mark) => sum + mark.weight, 1);
    for (const mark of marks) {
        const weight = 1 / marks.length + mark.weight / bytes;
        COLOUR_KEYS.forEach(key => palettes[key].count(mark[key], weight));
    }
    for (const run of runs) {
        for (let at = 2; at < run.phases.length; at += 5) {
            palettes.phase.count(names[run.phases[at]], 0);
        }
    }
    Object.values(palettes).forEach(palette => palette.settle());
    return palettes;
}

function main() {
    const {runs, names} = JSON.parse(document.getElementById('data').textContent);
    for (const file of runs.flatMap(run => run.files)) {
        file.marks = decodeMarks(file, names);
    }
    const palettes = palettesFor(runs, names);
    const plotHeight = Math.round(Math.min(Math.max(window.innerHeight * 0.44, 260), 520));
    const charts = [];
    const strips = [];

    for (const run of runs) {
        const chart = new Chart(run, names, palettes, plotHeight, charts);
        charts.push(chart);
        document.getElementById('charts').append(chart.element);
        if (run.files.length) {
            document.getElementById('strips').append(stripsCard(run, file => {
                chart.showFile(file);
                chart.element.scrollIntoView({block: 'nearest'});
            }, strips));
        }
    }
    const first = charts.find(chart => chart.run.files.length) || charts[0];
    if (first) {
        first.showFile(first.run.files[0]);
        linkFindings(first);
    }
    window.addEventListener('wheel', hideTooltip, {passive: true});
    window.addEventListener('touchmove', hideTooltip, {passive: true});
    window.matchMedia('(prefers-color-scheme: dark)').addEventListener('change',
        () => [...charts, ...strips].forEach(picture => picture.draw()));
}

main();
