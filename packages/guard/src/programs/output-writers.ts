import { basename, join } from "node:path";
import { type Outcome, opaque, type Program, type ProgramCall, type Table, UNSEEN } from "../call.ts";
import { remove, targets, write } from "../files.ts";
import { Options } from "../options.ts";

/** Programs that are told by an option which file to write. */
export const OUTPUT_WRITERS: Table = {
  curl,
  wget,
  tar,
  "base64 iconv shuf tree": writesTo("o|output=", "only"),
  "cc gcc g++ clang clang++ rustc pandoc": writesTo("o|output=", "and more"),
  "esbuild tsc": writesTo("outfile|outFile|output=", "and more"),
  xxd: (call) => {
    const [, output] = new Options(call.args, "c= g= l= s= o= n=").operands;
    if (output !== undefined) write(call, output);
    return UNSEEN;
  },
};

function writesTo(spec: string, extent: "only" | "and more"): Program {
  return (call) => {
    writeEach(call, new Options(call.args, spec).values("output"));
    return extent === "only" ? UNSEEN : opaque(call);
  };
}

function writeEach(call: ProgramCall, words: string[]): void {
  for (const word of words) if (word !== "-") write(call, word);
}

function curl(call: ProgramCall): Outcome {
  const spec = `o|output= output-dir= O|remote-name|remote-name-all J|remote-header-name D|dump-header= c|cookie-jar=
    K|config= trace= trace-ascii= stderr= cookie= H|header= d|data= X|request= u|user= A= b= e= F= m= T= w= x= C= E= r=`;
  const options = new Options(call.args, spec);
  if (options.has("config", "remote-header-name")) return opaque(call);
  const urls = options.has("remote-name-all") ? options.operands.filter((word) => word.includes("://")) : [];
  const bodies = [...options.values("output"), ...urls.map((url) => basename(url.replace(/[?#].*/s, "")))];
  const directory = options.value("output-dir");
  writeEach(call, directory === undefined ? bodies : bodies.map((name) => join(directory, name)));
  writeEach(
    call,
    ["dump-header", "cookie-jar", "trace", "trace-ascii", "stderr"].flatMap((name) => options.values(name)),
  );
  return UNSEEN;
}

function wget(call: ProgramCall): Outcome {
  const options = new Options(call.args, "O|output-document= o|a|append-output|output-file= spider P= U= T= t= e= i=");
  writeEach(call, [...options.values("output-document"), ...options.values("output-file")]);
  return options.has("output-document", "spider") ? UNSEEN : opaque(call);
}

function tar(call: ProgramCall): Outcome {
  // The first word is a cluster of options even without its dash.
  const args = call.args.map((arg, at) => (at === 0 && /^[a-z]*f$|^[a-eg-z]+$/i.test(arg) ? `-${arg}` : arg));
  const options = new Options(args, "c|create t|list f|file= C|directory= T|files-from= X= I= exclude= remove-files");
  if (options.has("list")) return UNSEEN;
  if (!options.has("create")) return opaque(call);
  writeEach(call, options.values("file"));
  if (!options.has("remove-files")) return UNSEEN;
  if (options.has("directory", "files-from", "exclude", "X")) return opaque(call);
  for (const file of targets(call, options.operands, false)) remove(call, file);
  return UNSEEN;
}
