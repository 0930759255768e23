// Checks style sheets against the CSS grammar, and that each variable they use is defined.
/* eslint-env node */
'use strict';

const css = require('css-tree');
const fs = require('fs');

function problemsIn(text) {
    const problems = [];
    const onParseError = error => problems.push([error.line, error.message]);
    css.walk(css.parse(text, {positions: true, onParseError}), node => {
        if (node.type !== 'Declaration' || node.property.startsWith('--')) {
            return;
        }
        const variables = css.generate(node.value).match(/(?<=var\()--[\w-]+/g) || [];
        const error = variables.length ? css.lexer.checkPropertyName(node.property) :
            css.lexer.matchDeclaration(node).error;
        if (error) {
            problems.push([node.loc.start.line, `${node.property}: ${error.message}`]);
        }
        for (const name of variables.filter(variable => !text.includes(`${variable}:`))) {
            problems.push([node.loc.start.line, `${name} is not defined`]);
        }
    });
    return problems;
}

for (const path of process.argv.slice(2)) {
    for (const [line, problem] of problemsIn(fs.readFileSync(path, 'utf8'))) {
        console.error(`${path}:${line}: ${problem}`);
        process.exitCode = 1;
    }
}
