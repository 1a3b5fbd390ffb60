/** The colours, the controls, the badge and the window. */
export const FRAME = /* css */ `
:host { all: initial !important; display: contents !important; }
@media print { :host { display: none !important; } }
* { box-sizing: border-box; scrollbar-width: thin; }
[hidden] { display: none !important; }

.badge, .inspector {
  color-scheme: light dark;
  --paper: light-dark(#ffffff, #1b1d23);
  --shade: light-dark(#f4f5f8, #23262e);
  --rule: light-dark(#dde0e7, #373b47);
  --ink: light-dark(#1c2029, #e7e9ee);
  --muted: light-dark(#5c6475, #a0a7b6);
  --chosen: light-dark(#e9eeff, #2a3350);
  --blue: light-dark(#3454d1, #8da6ff);
  --green: light-dark(#14753c, #5fd18c);
  --red: light-dark(#c2272d, #ff8c8c);
  --amber: light-dark(#935c00, #f0b955);
  --violet: light-dark(#8139c2, #cfa0ff);
  --mono: 12px/1.5 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace;
  position: fixed;
  z-index: 2147483647;
  right: 12px;
  max-width: calc(100% - 24px);
  direction: ltr;
  font: 13px/1.45 system-ui, sans-serif;
  color: var(--ink);
  background: var(--paper);
  border: 1px solid var(--rule);
  box-shadow: 0 6px 28px light-dark(#1c202926, #00000080);
}

h2, h3, p, pre, ol { margin: 0; padding: 0; }
h2, h3 { font: inherit; font-weight: 600; }
code, pre { font: var(--mono); }
pre, p { white-space: pre-wrap; overflow-wrap: anywhere; }
p:empty { display: none; }
.muted { color: var(--muted); }
.clipped { min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
:focus-visible { outline: 2px solid var(--blue); outline-offset: -2px; }

button {
  flex: none; min-height: 28px; padding: 0 10px; font: inherit; color: inherit; cursor: pointer;
  background: var(--paper); border: 1px solid var(--rule); border-radius: 6px;
}
button:hover { background: var(--shade); }
button.primary { color: var(--paper); background: var(--blue); border-color: var(--blue); }
button.primary:focus-visible { outline-offset: 2px; }
button[aria-disabled='true'] { opacity: 0.6; cursor: default; }
button.quiet { background: none; border-color: transparent; color: var(--muted); }
button.quiet:hover { color: var(--ink); border-color: var(--rule); }

.badge { bottom: 12px; display: flex; border-radius: 17px; }
.badge button {
  display: flex; align-items: center; gap: 8px; height: 32px; padding: 0 13px;
  border: 0; border-radius: 16px;
}
.badge button:first-child { flex: initial; min-width: 0; max-width: 360px; }
.badge button + button { margin-left: -4px; padding-left: 8px; }
.badge code { font-weight: 700; letter-spacing: 0.04em; user-select: text; }
.light { flex: none; width: 9px; height: 9px; border-radius: 50%; background: var(--muted); }
[data-status='unclaimed'] .light { background: var(--amber); }
[data-status='claimed'] .light { background: var(--green); }
[data-status='standby'] .light { background: none; border: 2px solid var(--green); }
[data-status='disconnected'] .light { background: var(--red); }

.inspector {
  bottom: 54px; width: 860px; height: min(520px, 100% - 66px);
  display: flex; flex-direction: column; overflow: hidden; border-radius: 10px;
}
.inspector > header {
  display: flex; align-items: center; gap: 0 4px; padding: 0 6px 0 14px;
  background: var(--shade); border-bottom: 1px solid var(--rule);
}
.inspector > header h2 { margin-right: 10px; }
[role='tablist'] { display: flex; margin-right: auto; }
button[role='tab'] {
  height: 40px; padding-top: 2px; color: var(--muted); background: none;
  border: 0; border-bottom: 2px solid transparent; border-radius: 0;
}
button[role='tab']:is(:hover, [aria-selected='true']) { color: var(--ink); }
button[role='tab'][aria-selected='true'] { border-color: var(--blue); }

@media (max-width: 640px) {
  .badge, .inspector { right: 6px; max-width: calc(100% - 12px); }
  .inspector { height: min(720px, 100% - 60px); }
  .inspector > header { flex-wrap: wrap; padding-top: 4px; }
  .inspector > header h2 { flex: 1; }
  [role='tablist'] { order: 1; width: 100%; margin-left: -4px; }
  button[role='tab'] { flex: 1; }
  button { min-height: 34px; }
}
`;
