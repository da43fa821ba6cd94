import { existsSync, readFileSync, statSync } from "node:fs";
import { replaceFile } from "@abreast/events-v3";
import type { Checkout } from "@abreast/git";
import { hookBinary } from "./command.ts";
import { readRecord } from "./record.ts";

/** The first release whose hook records who wrote which line. */
const FIRST_WITH_AUTHORS = "0.2.0";

/** False between an upgrade and the next `init` in any of the user's checkouts, and when the hook is gone. */
export function hookIsCurrentEnough(checkout: Checkout): boolean {
  const version = recordedVersion(readRecord(checkout).hookBinary ?? hookBinary());
  return version !== undefined && Bun.semver.order(version, FIRST_WITH_AUTHORS) >= 0;
}

/** Notes the version beside the binary, so that a command need not start the hook to ask. */
export function recordVersion(binary: string, version: string): void {
  if (recordedVersion(binary) !== version) replaceFile(`${binary}.version`, `${version} ${statSync(binary).size}`);
}

/** The size tells when the note is of another binary: the first release's `init` leaves it as it was. */
function recordedVersion(binary: string): string | undefined {
  if (!existsSync(binary) || !existsSync(`${binary}.version`)) return undefined;
  const [version, size] = readFileSync(`${binary}.version`, "utf8").split(" ");
  return Number(size) === statSync(binary).size ? version : undefined;
}
