import { firstValueFrom } from 'rxjs';
import type { Manifest } from '../node/manifests/manifest.js';
import type { ActionDescriptor, ResourceDescriptor } from '../protocol/host-shapes.js';
import { isRecord, listOf, recordOf } from '../protocol/json-values.js';
import { branchesOf } from '../schema/subschemas.js';
import { claimApp$, runningApps } from './running-app.js';
import { outColors, print, printable, tell } from './terminal.js';
import { padded, widthOf } from './text-width.js';

const { bold, cyan, dim, yellow } = outColors;

/** No code is shown: an agent with a shell could run this command too. */
function stateOf({ hostMintedClaim: claim }: Manifest): string {
  if (!claim) return 'unknown (gateway-minted)';
  return claim.boundAgent ? `claimed by ${claim.boundAgent.name}` : 'unclaimed';
}

const COLUMNS = ['APP', 'NAME', 'STATE', 'PID', 'INSTANCE'];

const rowOf = (app: Manifest): string[] =>
  [app.appId ?? '-', app.appName, stateOf(app), `${app.pid ?? '-'}`, app.instanceId].map(printable);

export async function listApps(): Promise<void> {
  const rows = (await runningApps()).map(rowOf);
  if (rows.length === 0) return tell('No app is running.');
  const widths = COLUMNS.map((heading, column) =>
    Math.max(heading.length, ...rows.map((row) => widthOf(row[column]!))),
  );
  const lineOf = (row: string[]): string =>
    row
      .map((cell, column) => padded(cell, widths[column]!))
      .join('  ')
      .trimEnd();
  print(dim(lineOf(COLUMNS)));
  rows.map(lineOf).forEach(print);
}

export async function listOffers(appName: string): Promise<void> {
  const { info, actions, resources } = await firstValueFrom(claimApp$(appName));
  print(`${bold(printable(info.name))} (${info.id})${described(info)}`);
  printSection('Actions', [...actions.current.values()].flatMap(actionLines));
  printSection('Resources', [...resources.current.values()].map(resourceLine));
}

function printSection(title: string, lines: string[]): void {
  print(`\n${bold(title)}${lines.length > 0 ? '' : dim('  none')}`);
  for (const line of lines) print(`  ${line}`);
}

function described(thing: unknown): string {
  const { description } = recordOf(thing);
  return description && typeof description === 'string' ? `  ${dim(printable(description))}` : '';
}

const hint = (text: string, applies: unknown): string => (applies ? yellow(` [${text}]`) : '');

function actionLines(action: ActionDescriptor): string[] {
  const { name, annotations, inputSchema } = action;
  const hints =
    hint('read-only', annotations?.readOnly) + hint('destructive', annotations?.destructive);
  const fields = Object.entries(recordOf(inputSchema.properties)).map(([key, field]) => {
    const optional = listOf(inputSchema.required).includes(key) ? '' : '?';
    return `  ${printable(`${key}${optional}: ${typeOf(field)}`)}${described(field)}`;
  });
  return [cyan(printable(name)) + hints + described(action), ...fields];
}

const resourceLine = (resource: ResourceDescriptor): string =>
  cyan(printable(resource.name)) + hint('live', resource.subscribable) + described(resource);

/** A field's type, much as TypeScript writes it. */
function typeOf(field: unknown): string {
  const schema = recordOf(field);
  const values = 'const' in schema ? [schema.const] : schema.enum;
  if (Array.isArray(values)) return values.map((value) => JSON.stringify(value)).join(' | ');
  const branches = branchesOf(schema);
  if (Array.isArray(branches)) return branches.map(typeOf).join(' | ');
  if (schema.type === 'array') return typeOf(schema.items).replace(/^[^{].* \| .*$/, '($&)') + '[]';
  if (isRecord(schema.properties))
    return `{ ${Object.entries(schema.properties)
      .map(([name, inner]) => `${name}: ${typeOf(inner)}`)
      .join(', ')} }`;
  return [schema.format ?? schema.type ?? 'any'].flat().map(String).join(' | ');
}
