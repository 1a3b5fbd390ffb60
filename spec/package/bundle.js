import { isBuiltin } from 'node:module';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'vite';

/** A production build of a page in this folder, with rxjs and zod in a chunk of their own. */
export async function bundle(page) {
  const { output: chunks } = await build({
    configFile: false,
    logLevel: 'error',
    build: {
      write: false,
      rolldownOptions: {
        input: fileURLToPath(new URL(page, import.meta.url)),
        preserveEntrySignatures: 'allow-extension',
        external: isBuiltin,
        output: {
          codeSplitting: {
            groups: [{ name: 'peers', test: /node_modules[\\/](rxjs|tslib|zod)[\\/]/ }],
          },
        },
      },
    },
  });
  return chunks;
}

export const gzippedKb = ({ code }) => gzipSync(code, { level: 9 }).length / 1024;
