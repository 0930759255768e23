// Links each finding to its reads.
/* exported linkFindings */

// A merged mark may hide the name, so each condition holds only if some mark meets it.
function marksOfFinding(file, about) {
    return ['caller', 'object'].reduce((marks, key) => {
        const kept = marks.filter(mark => mark[key] === about[key]);
        return kept.length ? kept : marks;
    }, file.marks);
}

function linkFindings(chart) {
    for (const link of document.querySelectorAll('.finding button')) {
        const file = chart.run.files[link.dataset.file];
        const title = link.closest('.finding').querySelector('h3').textContent;
        link.hidden = !file || !file.marks.length;
        link.addEventListener('click', () => {
            chart.showFile(file);
            chart.concentrateOn(marksOfFinding(file, link.dataset), `Only the reads of: ${title}.`);
            chart.element.scrollIntoView({block: 'start'});
            chart.plot.canvas.focus({preventScroll: true});
        });
    }
}
