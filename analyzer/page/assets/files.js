// Choosing one of a run's files.
/* global element, formatCount */
/* exported FileChooser, filesLeftOut */

function filesLeftOut(run) {
    const count = run.file_count - run.files.length;
    return count ? `The ${formatCount(count)} least read files do not fit on this page; ` +
        '--include GLOB makes one of those that match.' : '';
}

class FileChooser {
    constructor(files, onChoice) {
        const FEW = 12;
        this.files = files;
        this.select = element('select', 'file');
        this.select.addEventListener('change', () => onChoice(files[this.select.value]));
        this.search = element('input', 'search');
        Object.assign(this.search, {type: 'search', hidden: files.length <= FEW,
            placeholder: `Find among ${formatCount(files.length)} files`});
        this.search.setAttribute('aria-label', 'Find a file');
        this.search.addEventListener('input', () => {
            const found = this.list();
            if (found.length) {
                onChoice(found[0]);
            }
        });
        this.elements = [this.search, element('label', '', 'File', this.select)];
        this.list();
    }

    list() {
        const wanted = this.search.value.toLowerCase();
        const found = [...this.files.entries()]
            .filter(([, file]) => file.path.toLowerCase().includes(wanted));
        this.select.replaceChildren(...found.map(([index, file]) =>
            Object.assign(element('option', '', file.name), {value: index, title: file.path})));
        this.search.setAttribute('aria-invalid', !found.length);
        return found.map(([, file]) => file);
    }

    show(file) {
        const choose = () => Object.assign(this.select, {value: this.files.indexOf(file)});
        if (choose().selectedIndex < 0) {
            this.search.value = '';
            this.list();
            choose();
        }
    }
}
