/** The lanes, and the steps of one call. Each kind of marble has a shape as well as a colour. */
export const MARBLES = /* css */ `
[data-kind='running'], [data-kind='progress'] { --tone: var(--blue); }
[data-kind='started'], [data-kind='log'] { --tone: var(--muted); }
[data-kind='asking'], [data-kind='question'], [data-kind='answer'] { --tone: var(--violet); }
[data-kind='succeeded'] { --tone: var(--green); }
[data-kind='failed'] { --tone: var(--red); }
[data-kind='cancelled'], [data-kind='timeout'], [data-kind='closed'] { --tone: var(--amber); }

.call {
  display: grid; grid-template-columns: 31% 1fr 68px; align-items: center; gap: 8px;
  height: 20px; content-visibility: auto;
}
.call > :last-child { font-size: 12px; text-align: right; color: var(--tone); }
.call[data-kind='succeeded'] > :last-child { color: var(--muted); }
.lane { position: relative; height: 18px; margin: 0 8px; }
.lane > * { position: absolute; top: 50%; }
.thread {
  margin-top: -1px; border-top: 2px solid color-mix(in srgb, var(--muted) 45%, transparent);
}
.thread.open { border-top: 2px dotted var(--tone); }

.marble {
  width: 16px; height: 16px; translate: -50% -50%; border-radius: 50%;
  font: 700 10px/16px system-ui, sans-serif; text-align: center;
  color: var(--paper); background: var(--tone); forced-color-adjust: none;
}
.marble[data-kind='started'] {
  width: 10px; height: 10px; background: var(--paper); border: 2px solid var(--tone);
}
.marble[data-kind='progress'] { width: 8px; height: 8px; box-shadow: 0 0 0 1px var(--paper); }
.marble[data-kind='log'] { width: 4px; height: 12px; border-radius: 1px; }
.marble[data-kind='answer'] { width: 9px; height: 9px; border-radius: 1px; rotate: 45deg; }
.marble[data-kind='question']::before { content: '?'; }
.marble[data-kind='succeeded']::before { content: '✓'; }
.marble[data-kind='failed']::before { content: '✕'; }
.marble:is([data-kind='cancelled'], [data-kind='timeout'], [data-kind='closed'])::before {
  content: '–';
}

.steps { list-style: none; }
.outcome:has(~ .steps:not(:empty)) { border-bottom: 1px solid var(--rule); }
.steps li {
  position: relative; display: grid; grid-template-columns: minmax(0, 1fr) auto;
  gap: 3px 8px; padding: 0 0 9px 25px;
}
.steps li:not(:last-child)::before {
  content: ''; position: absolute; left: 7px; top: 10px; height: 100%;
  border-left: 2px solid var(--rule);
}
.steps .marble { position: absolute; left: 8px; top: 10px; }
.steps b { font-weight: 600; }
.steps time { font-size: 12px; color: var(--muted); font-variant-numeric: tabular-nums; }
.steps :is(pre, details) { grid-column: 1 / -1; }
`;
