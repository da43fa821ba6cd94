// The view is read by every hook, so nothing in it may grow with history.

export function pushBounded<T>(list: T[], item: T, most: number): void {
  list.push(item);
  if (list.length > most) list.shift();
}

export function setBounded<T>(record: Record<string, T>, key: string, value: T, most: number): void {
  delete record[key];
  record[key] = value;
  for (const oldest of Object.keys(record).slice(0, -most)) delete record[oldest];
}
