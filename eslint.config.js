import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const message = 'Make outgoing connections with src/base/connections.ts.';
/** The modules that can connect, and what may be taken from them all the same. */
const CLIENTS = '^(axios|undici|ws|(node:)?(https?|http2|net|tls))$';
const HARMLESS = [
  'createServer',
  'IncomingMessage',
  'ServerResponse',
  'STATUS_CODES',
  'validateHeaderName',
  'validateHeaderValue',
  'BlockList',
  'isIPv6',
];

export default defineConfig(
  { ignores: ['dist', '.build', 'data', 'coverage'] },
  { files: ['**/*.{ts,js,mjs}'], extends: [ts.configs.recommended] },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      // winston's types describe its classes as interfaces, which this rule takes for impostors.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['src/**/*.ts'],
    // The console's script runs in a browser, and the demo posts only to itself.
    ignores: ['src/base/connections.ts', 'src/base/network/**', 'src/web/console/browser/**', 'src/cli/demo/story.ts'],
    rules: {
      'no-restricted-globals': ['error', { name: 'fetch', message }, { name: 'WebSocket', message }],
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: CLIENTS, allowImportNames: HARMLESS, allowTypeImports: true, message }] },
      ],
      'no-restricted-syntax': [
        'error',
        { selector: `ImportExpression[source.value=/${CLIENTS}/]`, message },
        {
          selector: "CallExpression[callee.property.name='any'] CallExpression[callee.property.name='timeout']",
          message: 'Node 20 may collect this timeout before it fires. Use withDeadline from src/base/clock.ts.',
        },
      ],
    },
  },
  { rules: { eqeqeq: 'error' } },
  {
    files: ['**/*.ts'],
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }] },
  },
);
