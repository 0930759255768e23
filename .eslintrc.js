/* eslint-env node */
module.exports = {
    root: true,
    extends: 'eslint:recommended',
    env: {browser: true, es2017: true},
    parserOptions: {ecmaVersion: 2019},
    rules: {
        'curly': 'error',
        'eqeqeq': 'error',
        'indent': ['error', 4],
        'max-len': ['error', 100],
        'no-shadow': 'error',
        'no-var': 'error',
        'prefer-const': 'error',
        'quotes': ['error', 'single'],
        'semi': 'error',
        // Names from a trace must stay text.
        'no-restricted-properties': ['error', {property: 'innerHTML'}, {property: 'outerHTML'},
            {property: 'insertAdjacentHTML'}],
    },
};
