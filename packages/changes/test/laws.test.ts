import { expect, test } from "bun:test";
import {
  authorsOf,
  baseOf,
  carry,
  currentOf,
  discard,
  discardTogether,
  lay,
  markersIn,
  ownerOf,
  partial,
  reassign,
  rebase,
  record,
  recordTogether,
  select,
  settle,
  sharesOf,
  undo,
  weaveOf,
  withNeeds,
} from "../src/index.ts";
import { blame, change, file, forSeeds } from "./support.ts";

// Three sessions and a person work in three files of code. Each statement has a token of its own. All other lines repeat.

const SESSIONS = ["A", "B", "C"];
const linesOf = (text = "") => text.match(/.*\n/g) ?? [];
const tokensOf = (text = "") => text.match(/\bt\d+\b/g) ?? [];
const textOf = (weave) => currentOf(weave)?.text;
/** The authors of the lines that the base lacks. A line of the base that was typed again may come back as the base's. */
const news = (weave) => state(weave)[1].filter((line) => !baseOf(weave)?.text.includes(line.split("|")[1]));
const ownedBy = (owner, weaves) => weaves.flatMap(authorsOf).filter((author) => ownerOf(author) === owner);
/** Among identical lines, it is a matter of drawing which one is whose. */
function state(weave) {
  return [textOf(weave), blame(weave).filter((line) => tokensOf(line).length > 0)];
}

class Day {
  count = 0;
  turns = 0;

  constructor(dice) {
    this.dice = dice;
    const start = () => `import { a } from "m";\n\n${[0, 0, 0].map(() => this.routine()).join("\n")}`;
    this.weaves = [weaveOf("a.js", file(start())), weaveOf("b.js", file(start())), weaveOf("c.js", undefined)];
  }

  statement = () => `  run("t${this.count++}");\n`;
  routine = () =>
    `function t${this.count++}() {\n${this.statement()}  if (ready) {\n    return null;\n  }\n  return null;\n}\n`;
  newTurn = (owner = this.dice.pick(SESSIONS)) => change(owner, { turn: String(1000 + this.turns++) });

  inserted(text, block) {
    const { below, pick } = this.dice;
    const lines = linesOf(text);
    const some = [this.statement, this.routine, () => `${this.statement()}  return null;\n`, () => "  return null;\n"];
    return lines.toSpliced(below(lines.length + 1), 0, block ?? pick(some)()).join("");
  }

  /** The text without a few lines, and those lines. */
  cut(text, replacement = () => "") {
    const lines = linesOf(text);
    const at = this.dice.below(lines.length);
    const block = lines.splice(at, 1 + this.dice.below(3));
    return [lines.toSpliced(at, 0, replacement(block.join(""))).join(""), block.join("")];
  }

  write(author, how, texts) {
    const edits = Object.entries(texts).map(([at, text]) => ({
      weave: this.weaves[at],
      next: file(text),
      author,
      how,
    }));
    const results = recordTogether(edits);
    Object.keys(texts).forEach((at, index) => {
      expect(textOf(results[index].weave)).toBe(texts[at]);
      this.weaves = this.weaves.with(at, results[index].weave);
    });
    return results;
  }

  /** One act of a session's that it has asked for. */
  act(author) {
    const { below, pick } = this.dice;
    const [at, other] = [pick([0, 0, 0, 1, 2]), below(3)];
    const [text, otherText] = [textOf(this.weaves[at]), textOf(this.weaves[other])];
    const edit = (texts) => this.write(author, "edit", texts);
    const [rest, block] = this.cut(text);
    const renamed = (lines) => lines.replace(/\bt\d+/g, () => `t${this.count++}`);
    const insert = () => edit({ [at]: this.inserted(text) });
    if (!text) return insert();
    pick([
      ...[insert, insert, insert],
      () => edit({ [at]: rest }),
      () => edit({ [at]: this.cut(text, renamed)[0] }),
      () => edit({ [at]: this.cut(text, this.statement)[0] }),
      () => edit({ [at]: this.inserted(this.inserted(rest)) }),
      () => edit({ [at]: this.inserted(rest, block) }),
      () => edit({ [at]: text.replace(" } from", `, t${this.count++} } from`) }),
      () => edit({ [at]: text.replace(/, t\d+/, "") }),
      () => at !== other && edit({ [at]: rest, [other]: this.inserted(otherText, block) }),
      () => at !== other && edit({ [at]: rest }) && edit({ [other]: this.inserted(otherText, block) }),
      () => edit({ [at]: pick([textOf(pick(this.past)[at]), baseOf(this.weaves[at])?.text]) }),
      () => below(3) === 0 && edit({ [at]: undefined }),
      () => otherText === undefined && edit({ [at]: undefined, [other]: text }),
    ])();
  }

  /** Some turns, with the person, formatters and scripts in between. */
  pass(steps = 8) {
    const { below, pick } = this.dice;
    this.past = [this.weaves];
    for (; steps > 0; steps--) {
      const at = pick([0, 0, 1]);
      const text = textOf(this.weaves[at]);
      const restyled = () =>
        text.includes("null;") ? text.replace(/(null|\));/g, "$1") : text.replace(/(null|\))$/gm, "$1;");
      if (!text || below(3) > 0) this.act(this.newTurn());
      else {
        pick([
          () => this.write("person", "correct", { [at]: this.inserted(text) }),
          () => this.write("person", "correct", { [at]: this.cut(text, (lines) => lines.replace(")", ", 1)"))[0] }),
          () => this.write(this.newTurn(), pick(["format", "overwrite"]), { [at]: restyled() }),
          () => this.write(this.newTurn(), "overwrite", { [at]: this.inserted(this.cut(text)[0]) }),
        ])();
      }
      this.past.push(this.weaves);
    }
    return this;
  }
}

const forDays = (check) => forSeeds((dice) => check(new Day(dice).pass(), dice));

test("discarding what one session has written since some moment gives back that moment, turn by turn or at once", () => {
  forDays((day, { below, pick }) => {
    const owner = pick(SESSIONS);
    const turns = Array.from({ length: 1 + below(3) }, () => {
      const turn = { before: day.weaves, author: day.newTurn(owner) };
      for (let acts = 1 + below(3); acts > 0; acts--) day.act(turn.author);
      return turn;
    });
    const without = (weaves, going) =>
      discardTogether(weaves, going).map((left) => left.weave ?? expect(left).toBeNil());
    const atOnce = without(
      day.weaves,
      turns.map(({ author }) => author),
    );
    expect(atOnce.map(state)).toEqual(turns[0].before.map(state));
    for (const { before, author } of turns.toReversed()) {
      day.weaves = without(day.weaves, [author]);
      expect(day.weaves.map(state)).toEqual(before.map(state));
    }
  });
});

test("a script's deletion of its own session's earlier lines can be discarded too", () => {
  forSeeds((dice) => {
    const day = new Day(dice);
    day.past = [day.weaves];
    for (let turns = 4; turns > 0; turns--) day.act(day.newTurn("A"));
    const [before, author] = [day.weaves[0], day.newTurn("A")];
    const [{ weave, returned }] = day.write(author, "overwrite", {
      0: dice.pick([day.cut(textOf(before))[0], undefined]),
    });
    if (returned.length === 0) expect(state(discard(weave, [author]).weave)).toEqual(state(before));
  });
});

test("whatever a script or a save takes from an author is reported", () => {
  forDays((day, { pick }) => {
    const [before] = day.weaves;
    const text = pick([day.cut(textOf(before))[0], textOf(pick(day.past)[0]) ?? ""]);
    const [how, author] = pick([
      ["overwrite", "D"],
      ["correct", "person"],
      ["format", "D"],
      ["wipe", "D"],
    ]);
    const [{ rewritten, removed }] = day.write(author, how, { 0: day.inserted(text) });
    const gone = blame(before).filter(
      (line) => /^[^|]+\| {2}run/.test(line) && !text.includes(`"${tokensOf(line)[0]}"`),
    );
    expect([...rewritten, ...removed]).toEqual(
      expect.arrayContaining([...new Set(gone.map((line) => line.split("|")[0]))]),
    );
  });
});

test("a stash and its pop, or a commit and a soft reset, keep bytes and authors", () => {
  forDays(({ weaves }, { pick }) => {
    for (const weave of weaves) {
      const [base, working, earlier] = [baseOf(weave), currentOf(weave), [weave]];
      const [author, how] = pick([
        ["person", "correct"],
        ["A", "overwrite"],
        ["A", "wipe"],
      ]);
      const stashed = record({ weave, next: base, author, how }).weave;
      expect(state(record({ weave: stashed, next: working, author, how, earlier }).weave)).toEqual(state(weave));

      const chosen = withNeeds(weave, ownedBy(pick(SESSIONS), [weave]));
      const committed = settle(weave, chosen);
      expect([baseOf(committed), currentOf(committed)]).toEqual([select(weave, chosen).version, working]);
      if (sharesOf(weave).length > 0) expect(authorsOf(committed).filter((one) => chosen.includes(one))).toEqual([]);
      const reset = rebase(committed, { base, working, author: "person", earlier }).weave;
      expect([textOf(reset), news(reset)]).toEqual([textOf(weave), news(weave)]);
    }
  });
});

test("a stash comes back with its authors around a line that was written meanwhile", () => {
  forDays(({ weaves: [weave] }) => {
    if (!textOf(weave)) return;
    const withTop = (version) => file(`top();\n${version.text}`);
    const later = record({
      weave: weaveOf("a.js", baseOf(weave)),
      next: withTop(baseOf(weave)),
      author: "D",
      how: "edit",
    });
    const edit = { ...later, next: withTop(currentOf(weave)), author: "person", how: "correct", earlier: [weave] };
    expect(news(record(edit).weave)).toEqual(news(weave));
  });
});

test("a discard takes no other's statement, and is undone around a later line", () => {
  forDays(({ weaves: [before] }, { pick }) => {
    const owner = pick(SESSIONS);
    const after = discard(before, ownedBy(owner, [before])).weave;
    if (!after || !textOf(after) || !textOf(before)) return;
    const others = news(before).filter((line) => /^[^|]+\| {2}run/.test(line) && !line.startsWith(owner));
    expect(blame(after)).toEqual(expect.arrayContaining(others));
    const later = record({ weave: after, next: file(`${textOf(after)}last();\n`), author: "D", how: "edit" }).weave;
    const { weave } = undo(later, { before, after });
    if (weave) expect(news(weave)).toEqual(news(before));
  });
});

test("whatever the dependencies, everything is committed in the end by taking parts in turn", () => {
  forDays(({ weaves }) => {
    for (let weave of weaves) {
      weave = { ...weave, path: "not-parsed" };
      const working = currentOf(weave);
      for (let round = 0; round < 40; round++) {
        const part = partial(
          weave,
          ownedBy([...SESSIONS, "person"][round % 4], [weave]),
          (author) => `taken ${author}`,
        );
        const { version } = select(part.weave, part.taken);
        weave = settle(part.weave, part.taken);
        expect([baseOf(weave), currentOf(weave)]).toEqual([version, working]);
      }
      expect(baseOf(weave)).toEqual(working);
    }
  });
});

test("a pull loses no statement of either side, and markers leave with the change that holds them", () => {
  forDays((day) => {
    const [weave] = day.weaves;
    const base = file(day.inserted(day.cut(baseOf(weave).text, day.statement)[0]));
    const carried = carry(weave, base, { markers: (author) => change(ownerOf(author), { conflict: true }) });
    const [text, old] = [textOf(carried.weave) ?? "", tokensOf(baseOf(weave).text)];
    const added = tokensOf(base.text + textOf(weave)).filter((token) => !old.includes(token));
    expect([baseOf(carried.weave), added.filter((token) => !tokensOf(text).includes(token))]).toEqual([base, []]);
    expect(markersIn(text)).toEqual(carried.conflicts.flatMap(({ lines }) => lines).length ? expect.any(Array) : []);
    expect(markersIn(text)).toHaveLength(carried.conflicts.length);
    const holders = authorsOf(carried.weave).filter((author) => author.includes("conflict"));
    expect(markersIn(textOf(discard(carried.weave, holders).weave ?? weaveOf("a.js", base)) ?? "")).toEqual([]);
  });
});

test("a branch that is taken out and laid again has the same statements", () => {
  forDays(({ weaves: [loose] }, { pick }) => {
    const chosen = withNeeds(loose, ownedBy(pick(SESSIONS), [loose]));
    const branch = change("A", { branch: "pr" });
    const weave = reassign(loose, (author) => (chosen.includes(author) ? branch : author));
    const [tip, out] = [select(weave, [branch]), discard(weave, [branch]).weave];
    if (!out) return;
    const laid = lay(out, branch, { before: baseOf(weave), after: tip.version });
    if (laid.conflicts.length > 0) return;
    expect(select(laid.weave, [branch])).toEqual(tip);
    expect(new Set(tokensOf(textOf(laid.weave)))).toEqual(new Set(tokensOf(textOf(weave))));
  });
});
