// Runs the public JSON Schema test suite, whose folder is the argument. No case may get the wrong
// verdict, though a schema may be refused when it is defined.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileJsonSchema } from '../../lib/schema/plain/check-json.js';
import { toDraft2020 } from '../../lib/schema/plain/draft-2020.js';

const DRAFTS = {
  draft7: 'http://json-schema.org/draft-07/schema#',
  'draft2020-12': 'https://json-schema.org/draft/2020-12/schema',
};
/** JSON Schema lets a validator enforce formats, and ours does. */
const isAboutIgnoringFormats = (test) => test.description.includes('only an annotation');

for (const [draft, $schema] of Object.entries(DRAFTS)) {
  const counts = { right: 0, wrong: 0, 'refused at definition': 0, 'about ignoring formats': 0 };
  const folder = join(process.argv[2], draft);
  for (const file of readdirSync(folder))
    for (const { description, schema, tests } of JSON.parse(
      readFileSync(join(folder, file), 'utf8'),
    )) {
      let issuesOf;
      try {
        issuesOf = compileJsonSchema(
          toDraft2020(typeof schema === 'boolean' ? { allOf: [schema] } : { $schema, ...schema }),
        );
      } catch (error) {
        counts['refused at definition'] += tests.length;
        if (process.argv.includes('--refusals'))
          console.log(`  ${file}, ${description}: ${error.message}`);
        continue;
      }
      for (const test of tests) {
        if (isAboutIgnoringFormats(test)) counts['about ignoring formats']++;
        else if ((issuesOf(test.data).length === 0) === test.valid) counts.right++;
        else {
          counts.wrong++;
          console.log(`  WRONG ${file}, ${description}: ${test.description}`);
        }
      }
    }
  console.log(
    `JSON Schema ${draft}: ${Object.entries(counts)
      .map(([what, count]) => `${count} ${what}`)
      .join(', ')}`,
  );
  if (counts.wrong > 0 || counts.right === 0) process.exitCode = 1;
}
