import { firstValueFrom } from 'rxjs';
import type { Manifest } from '../node/manifest.js';
import { isRecord } from '../protocol/json-values.js';
import type { ActionDescriptor } from '../protocol/host-shapes.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { branchesOf } from '../schema/subschemas.js';
import { claimApp$, runningApps } from './running-app.js';
import { outColors, print, printable, tell } from './terminal.js';

const { bold, cyan, dim, yellow } = outColors;

/** No code is shown: an agent with a shell could run this command too. */
function stateOf({ hostMintedClaim: claim }: Manifest): string {
  if (!claim) return 'unknown (gateway-minted)';
  return claim.boundAgent ? `claimed by ${claim.boundAgent.name}` : 'unclaimed';
}

export async function listApps(): Promise<void> {
  const apps = await runningApps();
  if (apps.length === 0) return tell('No app is running.');
  const rows = [
    ['APP', 'NAME', 'STATE', 'PID', 'INSTANCE'],
    ...apps.map((app) =>
      [app.appId ?? '-', app.appName, stateOf(app), String(app.pid ?? '-'), app.instanceId].map(
        printable,
      ),
    ),
  ];
  const widthOf = (column: number): number =>
    Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const [heading = '', ...lines] = rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widthOf(column)))
      .join('  ')
      .trimEnd(),
  );
  [dim(heading), ...lines].forEach(print);
}

export async function listOffers(appName: string): Promise<void> {
  const { info, actions, resources } = await firstValueFrom(claimApp$(appName));
  const described = (description: string | undefined): string =>
    description ? `  ${dim(printable(description))}` : '';
  print(`${bold(printable(info.name))} (${info.id})${described(info.description)}`);
  print(`\n${bold('Actions')}${actions.current.size > 0 ? '' : dim('  none')}`);
  for (const action of actions.current.values()) {
    print(`  ${cyan(printable(action.name))}${hintsOf(action)}${described(action.description)}`);
    const { properties, required } = action.inputSchema;
    for (const [name, field] of Object.entries(isRecord(properties) ? properties : {})) {
      const optional = [required].flat().includes(name) ? '' : '?';
      const { description } = isRecord(field) ? field : {};
      print(
        `    ${printable(`${name}${optional}: ${typeOf(field)}`)}${described(typeof description === 'string' ? description : undefined)}`,
      );
    }
  }
  print(`\n${bold('Resources')}${resources.current.size > 0 ? '' : dim('  none')}`);
  for (const { name, subscribable, description } of resources.current.values()) {
    print(
      `  ${cyan(printable(name))}${subscribable ? yellow(' [live]') : ''}${described(description)}`,
    );
  }
}

const hintsOf = ({ annotations }: ActionDescriptor): string =>
  yellow(
    `${annotations?.readOnly ? ' [read-only]' : ''}${annotations?.destructive ? ' [destructive]' : ''}`,
  );

function typeOf(field: unknown): string {
  const schema: JsonSchema = isRecord(field) ? field : {};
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
