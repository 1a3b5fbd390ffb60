/** The list, the detail beside it, and forms. */
export const CONTENT = /* css */ `
.tabs { flex: 1; min-height: 0; }
.inspector:focus-visible, .split > p:focus-visible { outline: none; }
.split { height: 100%; display: grid; grid-template: 100% / var(--list, 38%) minmax(0, 1fr); }
.split[aria-label='Calls'] { --list: 52%; }
.split.empty { display: flex; }
.split.empty > p { margin: auto; padding: 24px; max-width: 360px; text-align: center; }
[role='listbox'] { overflow: hidden auto; overscroll-behavior: contain; padding: 4px; }
[role='listbox']:focus-visible { outline: none; }
[role='listbox']:focus-visible [aria-selected='true'] {
  outline: 2px solid var(--blue); outline-offset: -2px;
}
[role='option'] { padding: 5px 10px; border-radius: 6px; cursor: pointer; }
/* A click must survive the redrawing of what it began on. */
.call * { pointer-events: none; }
[role='option']:hover { background: var(--shade); }
[role='option'][aria-selected='true'] { background: var(--chosen); }
.offer code { font-weight: 600; }

.detail { overflow: hidden auto; overscroll-behavior: contain; border-left: 1px solid var(--rule); }
.detail > * { padding: 12px 14px; }
.stack { display: grid; grid-template-columns: 100%; gap: 10px; }
.stack:empty, .steps:empty { display: none; }
.line { display: flex; flex-wrap: wrap; align-items: center; gap: 6px 8px; }
.detail h3 {
  min-width: 0; font: var(--mono); font-size: 14px; font-weight: 700; overflow-wrap: anywhere;
}
.line h3 ~ button { margin-left: auto; }
.tag {
  padding: 0 8px; font-size: 12px; color: var(--tone, var(--muted)); border-radius: 10px;
  background: color-mix(in srgb, currentColor 11%, transparent);
}
pre { padding: 6px 9px; background: var(--shade); border-radius: 6px; }
summary { width: fit-content; color: var(--muted); cursor: pointer; }
summary:focus-visible { outline-offset: 2px; }
details[open] > summary { margin-bottom: 4px; }

.field { display: grid; grid-template-columns: 100%; gap: 3px; overflow-wrap: anywhere; }
fieldset { min-width: 0; margin: 0; padding: 0; border: 0; }
legend { padding: 0 0 3px; }
.field > label, legend { font-weight: 600; }
.field .muted { font-size: 12px; font-weight: 400; }
textarea, select {
  width: 100%; min-height: 30px; padding: 5px 8px; font: inherit; color: inherit;
  background: var(--paper); border-radius: 6px;
  border: 1px solid color-mix(in srgb, var(--muted) 65%, transparent);
}
textarea { field-sizing: content; max-height: 200px; resize: none; }
textarea.json { min-height: 50px; font: var(--mono); }
input { margin: 0 7px 0 0; vertical-align: -2px; accent-color: var(--blue); }
input:focus-visible { outline-offset: 2px; }
[aria-invalid='true'] { border-color: var(--red); }
.field * { scroll-margin: 32px 0 56px; }
.buttons { position: sticky; bottom: 0; margin: -6px 0; padding: 6px 0; background: var(--paper); }
.buttons .problem { width: 100%; }
.problem { color: var(--red); }
.asking { scroll-margin: 8px; padding: 10px 12px; border: 1px solid var(--violet); border-radius: 8px; }

@media (max-width: 640px) {
  .split { grid-template: fit-content(36%) minmax(0, 1fr) / 100%; }
  .detail { border-left: 0; border-top: 1px solid var(--rule); }
  .buttons { position: static; }
  /* A phone zooms in on a field with smaller text. */
  textarea, textarea.json, select { font-size: 16px; }
}
`;
