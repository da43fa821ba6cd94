import { type Checkout, stampOf, statOf } from "@abreast/checkout";
import { hookBinary } from "./command.ts";
import { readRecord } from "./record.ts";

const ANSWER_TIMEOUT_MS = 20_000;

/** The first release whose hook records who wrote which line. */
const FIRST_WITH_AUTHORS = "0.2.0";

/** False between an upgrade and the next `init` in any of the user's checkouts, and when no hook runs at all. */
export function hookIsCurrentEnough(checkout: Checkout): boolean {
  const { hookBinary: binary = hookBinary(), hookStamp } = readRecord(checkout);
  // Earlier releases record no stamp, so the file that has this one need not be asked.
  if (hookStamp === binaryStamp(binary)) return true;
  const version = versionOf(binary);
  return version !== undefined && Bun.semver.order(version, FIRST_WITH_AUTHORS) >= 0;
}

export function binaryStamp(binary: string): string {
  return stampOf(statOf(binary));
}

/** Asking the binary itself also finds out whether it runs. */
export function versionOf(binary: string): string | undefined {
  const ask = ["/bin/sh", "-c", 'exec "$0" --version', binary];
  const { stdout } = Bun.spawnSync(ask, { env: {}, timeout: ANSWER_TIMEOUT_MS });
  return /^abreast (\d+\.\d+\.\d+\S*)\n$/.exec(stdout.toString())?.[1];
}
