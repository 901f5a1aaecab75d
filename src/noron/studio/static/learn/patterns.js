// A Hopfield network's memory: draw patterns, damage one, and watch it come back.

import { button, segmented } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { t } from "../shell/words.js";
import { bitGrid, bitsOf } from "./cells.js";
import { addCursor, pointerShares } from "./cursor.js";

const DAMAGE = 0.16;

const flipped = (bits, cell) => bits.slice(0, cell) + (1 - bits[cell]) + bits.slice(cell + 1);

function damaged(bits) {
  const cells = new Set();
  while (cells.size < DAMAGE * bits.length) cells.add(Math.floor(Math.random() * bits.length));
  return [...cells].reduce(flipped, bits);
}

export function patternsEditor({ limits }, change) {
  const [shelf, cells, hint] = [h(".learn-shelf"), h("div"), h("p.muted.small")];
  const board = h(".learn-board", cells);
  let [patterns, chosen, isDrawing, state, marked, ink] = [[], 0, false, "", null, null];
  const modes = segmented(t("learn.mode"), [[false, t("learn.recall")], [true, t("learn.draw")]], false, setDrawing);
  const damage = button(t("learn.damage"), { onclick: () => recall(damaged(state)) });
  const remove = button(t("learn.remove_pattern"), { kind: "quiet", icon: "trash", onclick: () => store(patterns.toSpliced(chosen, 1), 0, t("learn.pattern_removed")) });

  const shown = () => (isDrawing ? patterns[chosen] : state);
  const side = () => Math.sqrt(state.length);
  const cellAt = ([across, down]) => Math.floor(down * side()) * side() + Math.floor(across * side());
  const drawBoard = () => fill(cells, bitGrid(shown(), !isDrawing && marked));
  const recall = (probe) => void change({ probe, step: 0 });
  const commit = () => (isDrawing ? store(patterns, chosen) : recall(state));

  function store(stored, index, loss) {
    [patterns, chosen] = [stored, index];
    change({ patterns: String(patterns), probe: damaged(patterns[chosen]), step: 0 }, loss);
  }

  function flip(cell) {
    if (isDrawing) patterns = patterns.with(chosen, flipped(shown(), cell));
    else state = flipped(state, cell);
    drawBoard();
  }

  function setDrawing(drawing) {
    isDrawing = drawing;
    modes.querySelectorAll("input")[Number(drawing)].checked = true;
    [damage.hidden, remove.hidden] = [drawing, !drawing];
    fill(hint, drawing ? t("learn.draw_hint", { most: limits.patterns }) : t("learn.recall_hint"));
    drawBoard();
  }

  function drawShelf() {
    const focused = [...shelf.children].indexOf(document.activeElement);
    const choose = (index) => {
      chosen = index;
      recall(damaged(patterns[index]));
    };
    const add = () => {
      store([...patterns, "0".repeat(state.length)], patterns.length);
      setDrawing(true);
    };
    fill(shelf,
      patterns.map((bits, index) =>
        h("button", { type: "button", "aria-label": t("learn.pattern", { number: index + 1 }), "aria-pressed": index === chosen, onclick: () => choose(index) }, bitGrid(bits))),
      patterns.length < limits.patterns && button(t("learn.add_pattern"), { kind: "icon-only", icon: "plus", onclick: add }));
    shelf.children[focused]?.focus();
    remove.disabled = patterns.length === 1;
  }

  // A stroke paints with the opposite of the cell that it starts on.
  board.onpointerdown = (event) => {
    board.setPointerCapture(event.pointerId);
    ink = String(1 - shown()[cellAt(pointerShares(event, board))]);
    board.onpointermove(event);
  };
  board.onpointermove = (event) => {
    const cell = cellAt(pointerShares(event, board));
    if (ink && shown()[cell] !== ink) flip(cell);
  };
  board.onlostpointercapture = () => {
    ink = null;
    commit();
  };
  addCursor(board, { label: t("learn.cells"), cells: side, onpick: (place) => (flip(cellAt(place)), commit()) });

  return {
    element: h(".stack", shelf, board, h(".stack.tight", h(".row.spread", modes, damage, remove), hint)),
    load({ settings }) {
      if (ink) return; // The stroke under way is newer, and will be sent when it ends.
      patterns = settings.patterns;
      chosen = Math.min(chosen, patterns.length - 1);
      drawShelf();
    },
    show({ step, picture }) {
      if (ink) return;
      [state, marked] = [bitsOf(picture.state), step && picture.unit];
      setDrawing(isDrawing && !step);
    },
  };
}
