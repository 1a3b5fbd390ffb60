const TIME = /^([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?(z|[+-]\d\d(:?\d\d)?)?$/i;

function isDate(text: string): boolean {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  // The 30th of February parses, as a day in March.
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(text);
}

const isHostname = (text: string): boolean =>
  text.length <= 254 &&
  text
    .replace(/\.$/, '')
    .split('.')
    .every((label) => /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/i.test(label));

const isUri = (text: string): boolean => /^[!-~]+$/.test(text) && URL.canParse(text);

/** The formats that are enforced. Any other only describes its field. */
export const FORMATS = new Map<unknown, (text: string) => boolean>([
  ['date', isDate],
  ['time', (text) => TIME.test(text)],
  [
    'date-time',
    (text) =>
      isDate(text.slice(0, 10)) && /^[t ]$/i.test(text.charAt(10)) && TIME.test(text.slice(11)),
  ],
  [
    'duration',
    (text) =>
      /^P(?=.)(\d+Y)?(\d+M)?(\d+W)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+([.,]\d+)?S)?)?$/.test(text),
  ],
  [
    'email',
    (text) =>
      /^[\w.!#$%&'*+/=?^`{|}~-]+@/.test(text) &&
      !/^\.|\.[.@]/.test(text) &&
      isHostname(text.slice(text.indexOf('@') + 1)),
  ],
  ['hostname', isHostname],
  ['ipv4', (text) => /^((25[0-5]|2[0-4]\d|1?\d?\d)(\.(?=.)|$)){4}$/.test(text)],
  ['ipv6', (text) => /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`)],
  ['uri', isUri],
  ['url', isUri],
  ['uuid', (text) => /^(urn:uuid:)?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text)],
]);
