// Builds the pictures from the data that the page carries.
/* global Chart, Palette, Strip, decodeMarks, stripsCard */

function palettesFor(runs, names) {
    const palettes = {phase: new Palette(), structure: new Palette()};
    for (const mark of runs.flatMap(run => run.files).flatMap(file => file.marks || [])) {
        palettes.phase.count(mark.phase, 1);
        if (mark.structure && mark.structure !== 'unattributed') {
            palettes.structure.count(mark.structure, 1);
        }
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
    for (const file of runs.flatMap(run => run.files).filter(each => each.marks)) {
        file.marks = decodeMarks(file.marks, names);
    }
    const palettes = palettesFor(runs, names);
    const plotHeight = Math.round(Math.min(Math.max(window.innerHeight * 0.44, 260), 520));
    const pictures = [];

    for (const run of runs) {
        const chart = new Chart(run, names, palettes, plotHeight);
        const strips = run.files.map(file => file.strip ? new Strip(file) : null);
        pictures.push(chart, ...strips.filter(Boolean));
        document.getElementById('charts').append(chart.element);
        if (run.files.length) {
            document.getElementById('strips').append(stripsCard(run, strips, index => {
                chart.showFile(index);
                chart.element.scrollIntoView({block: 'nearest'});
            }));
        }
    }
    window.matchMedia('(prefers-color-scheme: dark)')
        .addEventListener('change', () => pictures.forEach(picture => picture.draw()));
}

main();
