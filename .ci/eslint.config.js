import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { files: ['e2e/**', '.ci/**', 'benches/**', 'tools/**'], languageOptions: { globals: globals.node } },
  { files: ['crates/**'], languageOptions: { globals: globals.browser } },
];
