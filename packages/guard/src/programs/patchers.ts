import { type Outcome, opaque, type ProgramCall, SILENT, type Table, UNSEEN } from "../call.ts";
import { readCodexPatch } from "../codex-patch.ts";
import { editAnyUnder, read, remove, target, targets, write, writing } from "../files.ts";
import { Options } from "../options.ts";
import { mannerOf, readDiff, stripComponents } from "../unified-diff.ts";
import { isKnown } from "../unknown.ts";

export const PATCHERS: Table = { patch, "apply_patch applypatch": applyPatch };

function applyPatch(call: ProgramCall): Outcome {
  const text = call.args[0] ?? call.stdin.drain();
  if (!isKnown(text)) opaque(call);
  const files = readCodexPatch(text);
  // A moved file is read before it is removed.
  const sources = files.map(({ from }) => (from === undefined ? undefined : writing(read(call, from))?.(undefined)));
  for (const [at, { path, removed, adds, from, apply }] of files.entries()) {
    const known = isKnown(text) ? apply : undefined;
    const source = sources[at];
    if (removed) for (const file of targets(call, [path], false)) remove(call, file);
    else if (adds) write(call, path, { apply: known });
    else if (from !== undefined) write(call, path, { apply: known && source && (() => known(source)) });
    else write(call, path, { how: known ? "patch" : "in_place", apply: known });
  }
  return SILENT;
}

function patch(call: ProgramCall): Outcome {
  const spec = "p|strip= i|input= o|output= d|directory= r|reject-file= F|fuzz= B= z= D= V= C|check|dry-run R|reverse";
  const options = new Options(call.args, spec);
  if (options.has("dry-run")) return UNSEEN;
  call.simulation.mayWrite();
  const place = { ...call, scope: call.scope.fork() };
  call.run(["cd", "--", options.value("directory") ?? "."], { scope: place.scope });
  const [named, input = options.value("input") ?? "-"] = options.operands;
  const output = options.value("output") ?? named;
  if (output === undefined) {
    const how = { reverse: options.has("reverse"), fuzzFactor: 2 };
    const strip = options.value("strip");
    const text = read(place, input);
    if (!isKnown(text) && how.reverse && isKnown(place.scope.cwd)) editAnyUnder(place, place.scope.cwd);
    for (const sides of readDiff(text)) {
      const names = [sides.to, sides.from].flatMap((name) =>
        name === undefined ? [] : (stripComponents(name, strip === undefined ? undefined : Number(strip)) ?? []),
      );
      const present = names.filter((name) => target(place, name, true)?.kind === "file");
      const creates = sides.from === undefined || sides.to === undefined || sides.renamed;
      for (const name of creates ? names : present.slice(0, 1)) write(place, name, creates ? {} : mannerOf(sides, how));
    }
  } else if (output !== "-") {
    write(place, output, options.has("output") ? {} : { how: "in_place" });
  }
  // A hunk that does not fit leaves `.rej` and `.orig` files.
  return opaque(call);
}
