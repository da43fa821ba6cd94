import { duration } from "./text.ts";

/** A tx on the local calendar and clock. */
export function clock(at: number): { date: string; time: string } {
  const tx = new Date(at);
  return {
    date: [tx.getFullYear(), tx.getMonth() + 1, tx.getDate()].map(twoDigits).join("-"),
    time: [tx.getHours(), tx.getMinutes(), tx.getSeconds()].map(twoDigits).join(":"),
  };
}

export function dateAndTime(at: number): string {
  const { date, time } = clock(at);
  return `${date} ${time}`;
}

/** Like `duration`, but fine enough for a tool call. */
export function elapsed(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  return ms < 10_000 ? `${(ms / 1000).toFixed(1)}s` : duration(ms);
}

function twoDigits(value: number): string {
  return String(value).padStart(2, "0");
}
