export const withoutCode = (markdown) => markdown.replace(/^```.*?^```/gms, '');

/** As GitHub and editors derive them from the headings. */
export const anchorsOf = (markdown) =>
  [...withoutCode(markdown).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .trim()
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
