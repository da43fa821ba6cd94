import { existsSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_SETTINGS, GUARD_MODES, RITUAL_MODES, type Settings } from "@abreast/coord";
import * as v from "valibot";
import type { Checkout } from "./checkout/locate.ts";
import { CliError } from "./errors.ts";
import { jsonc } from "./lazy.ts";

const SETTINGS_FILE = "abreast.config.json";

function settingsSchema() {
  const section = <const Entries extends v.ObjectEntries>(entries: Entries) =>
    v.pipe(
      v.custom((input) => !Array.isArray(input), "must be an object"),
      v.strictObject(entries, (issue) => (issue.expected === "never" ? "is not a setting" : "must be an object")),
    );
  const oneOf = <const Options extends readonly string[]>(options: Options) =>
    v.optional(v.picklist(options, (issue) => `must be one of ${options.join(", ")}, not ${issue.received}`));
  const seconds = (issue: v.BaseIssue<unknown>): string => `must be a number above 0, not ${issue.received}`;
  const globs = "must be a list of globs";
  return section({
    $schema: v.optional(v.string()),
    coord: v.optional(section({ freshness_seconds: v.optional(v.pipe(v.number(seconds), v.gtValue(0, seconds))) })),
    ritual: v.optional(section({ mode: oneOf(RITUAL_MODES) })),
    guard: v.optional(section({ mode: oneOf(GUARD_MODES), shared: v.optional(v.array(v.string(globs), globs)) })),
  });
}

/** Throws a CliError that names the file, the setting and what is wrong with it. */
export function loadSettings(checkout: Checkout): Settings {
  const path = join(checkout.mainRoot, SETTINGS_FILE);
  const settings = existsSync(path) ? settingsIn(path) : DEFAULT_SETTINGS;
  const override = process.env.ABREAST_RITUAL;
  if (!override) return settings;
  const ritual = RITUAL_MODES.find((mode) => mode === override);
  if (!ritual) throw new CliError(`ABREAST_RITUAL is "${override}".`, `Set it to one of ${RITUAL_MODES.join(", ")}.`);
  return { ...settings, ritual };
}

function settingsIn(path: string): Settings {
  const parsed = v.safeParse(settingsSchema(), jsonc().readJsonc(path)?.value ?? {});
  if (!parsed.success) {
    const problems = parsed.issues.map((issue) => `${v.getDotPath(issue) ?? "its content"} ${issue.message}`);
    const remedy =
      "The settings are coord.freshness_seconds, ritual.mode, guard.mode and guard.shared, as nested objects.";
    throw new CliError(`${path}: ${problems.join("; ")}.`, remedy);
  }
  const { coord, ritual, guard } = parsed.output;
  return {
    freshnessMs: coord?.freshness_seconds ? coord.freshness_seconds * 1000 : DEFAULT_SETTINGS.freshnessMs,
    ritual: ritual?.mode ?? DEFAULT_SETTINGS.ritual,
    guard: guard?.mode ?? DEFAULT_SETTINGS.guard,
    shared: guard?.shared ?? DEFAULT_SETTINGS.shared,
  };
}
