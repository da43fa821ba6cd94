import { audit } from "./audit.ts";
import { type Diagnostic, diagnose, Tally } from "./diagnostic.ts";
import type { Files } from "./files.ts";
import { formatObjection } from "./format.ts";
import { countEntries } from "./intake.ts";
import { listLedger } from "./segments.ts";
import { openFindings } from "./set-aside.ts";

export interface Verification {
  /** In the ledger, so without `ready_rows`. */
  events: number;
  ready_rows: number;
  intake_signals: number;
  diagnostics: Diagnostic[];
  active_ledger: string;
}

export function verify(files: Files): Verification {
  const tally = new Tally();
  const objection = formatObjection(files);
  if (objection) tally.add(diagnose({ kind: "newer_format", file: files.format, offset: 0, detail: objection }));
  for (const finding of openFindings(files)) tally.add(finding);
  const { events, readyRows } = audit(files, (fault) => tally.add(diagnose(fault)));
  return {
    events,
    ready_rows: readyRows,
    intake_signals: countEntries(files.disk, files.intake),
    diagnostics: tally.list(),
    active_ledger: listLedger(files).active.path,
  };
}
