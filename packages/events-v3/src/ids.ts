// An id is a tick and a random part, both in base 36 and of fixed width, so that ids sort as text in the order made.
const TICK_DIGITS = 11;
const RANDOM_DIGITS = 4;
const TICKS_PER_MS = 1000;
const ID = /^[01][0-9a-z]{14}$/;

/** An id later than `previous`, even if the clock has gone back. The empty string comes before every id. */
export function nextId(previous: string): string {
  const tick = Math.max(Date.now() * TICKS_PER_MS, tickOf(previous) + 1);
  return tick.toString(36).padStart(TICK_DIGITS, "0") + randomPart();
}

export function randomPart(): string {
  return Math.floor(Math.random() * 36 ** RANDOM_DIGITS)
    .toString(36)
    .padStart(RANDOM_DIGITS, "0");
}

export function isId(text: string): boolean {
  return ID.test(text);
}

/** `candidate` comes from disk. Following one that is no id would put every later id out of order. */
export function laterId(id: string, candidate: string): string {
  return candidate > id && isId(candidate) ? candidate : id;
}

export function timeOfId(id: string): number {
  return tickOf(id) / TICKS_PER_MS;
}

function tickOf(id: string): number {
  return isId(id) ? Number.parseInt(id.slice(0, TICK_DIGITS), 36) : 0;
}
