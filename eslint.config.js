import { existsSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import js from '@eslint/js';
import rxjs from 'eslint-plugin-rxjs-x';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript';
import typescript from 'typescript-eslint';

// A folder of lib/ imports only from the rows below its own.
const rows = [
  ['cli', 'nest', 'angular', 'react'],
  ['gateway', 'bridge', 'redis', 'panel', 'testing'],
  ['node', 'browser', 'webmcp', 'client'],
  ['tesseron', 'mcp'],
  ['tools', 'recording', 'store'],
  ['core', 'rpc'],
  ['schema'],
  ['protocol', 'util'],
];
const runsInNode = ['cli', 'nest', 'gateway', 'bridge', 'redis', 'node'];

function layerRules(files, folder, rowIndex, portable) {
  const forbidden = [...rows.slice(0, rowIndex + 1).flat(), 'index', 'zod3'].filter(
    (other) => other !== folder,
  );
  const patterns = [
    {
      regex: `^(\\.\\./)+(${forbidden.join('|')})[/.]`,
      message: `lib/${folder} imports only from the rows below it.`,
    },
    ...(portable
      ? [{ regex: '^(node:|ws$)|/node/', message: `lib/${folder} must run without Node too.` }]
      : []),
  ];
  return {
    files,
    rules: {
      'no-restricted-imports': ['error', { patterns }],
      'no-restricted-globals': portable ? ['error', 'process', 'Buffer'] : 'off',
    },
  };
}

// A portable folder keeps what needs Node in its subfolder node/, which only its entry points may import.
const layout = rows.flatMap((row, index) =>
  row.flatMap((folder) => [
    layerRules([`lib/${folder}/**`], folder, index, !runsInNode.includes(folder)),
    layerRules(
      [`lib/${folder}/node/**`, `lib/${folder}/index.ts`, `lib/${folder}/mcp-handler.ts`],
      folder,
      index,
      false,
    ),
  ]),
);

const sourceFile = (importer, specifier) =>
  resolve(dirname(importer), specifier.replace(/\.js$/, '.ts'));

const knownImports = new Map();

/** The files that a file imports, types included, which the usual plugins leave out. */
function importsOf(file) {
  if (!knownImports.has(file)) {
    const { importedFiles } = ts.preProcessFile(existsSync(file) ? readFileSync(file, 'utf8') : '');
    const own = importedFiles.filter(({ fileName }) => fileName.startsWith('.'));
    knownImports.set(
      file,
      own.map(({ fileName }) => sourceFile(file, fileName)),
    );
  }
  return knownImports.get(file);
}

function chainOfImports(from, to, seen = new Set()) {
  if (from === to) return [to];
  if (seen.has(from)) return undefined;
  seen.add(from);
  for (const next of importsOf(from)) {
    const rest = chainOfImports(next, to, seen);
    if (rest) return [from, ...rest];
  }
}

const noCircles = {
  create: ({ filename, report }) => ({
    '[source.value=/^\\./]'(node) {
      const chain = chainOfImports(sourceFile(filename, node.source.value), filename);
      const names = chain?.map((file) => relative(dirname(filename), file));
      if (names) report({ node, message: `This import comes back here: ${names.join(' → ')}` });
    },
  }),
};

export default defineConfig(
  { ignores: ['**/dist', '**/.angular', '.cache'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      '@typescript-eslint/no-unused-vars': [
        'error',
        { ignoreRestSiblings: true, argsIgnorePattern: '^_' },
      ],
    },
  },
  {
    files: ['lib/**/*.ts', 'samples/**/*.{ts,tsx}'],
    ignores: ['**/*-spec.ts'],
    extends: [typescript.configs.recommendedTypeChecked, rxjs.configs.recommended],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'error' },
  },
  {
    files: ['spec/**', '**/*-spec.ts'],
    // Chai asserts with property access, and tests pass ill-typed values on purpose.
    rules: {
      '@typescript-eslint/no-unused-expressions': 'off',
      '@typescript-eslint/no-explicit-any': 'off',
    },
  },
  { files: ['spec/**/*.js'], languageOptions: { globals: globals.node } },
  {
    files: ['lib/**/*.ts'],
    plugins: { layout: { rules: { 'no-circles': noCircles } } },
    rules: {
      'layout/no-circles': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector: '[superClass.name="Subscriber"]',
          message: 'It fails beside a second copy of RxJS.',
        },
      ],
    },
  },
  layout,
);
