// A lab in the page. The front end is Jupyter's, and this is the model that it talks to.

const SLOW = "Python is still working on this move. It is slower here than in a notebook.";

function decoded(layer) {
  const letters = atob(layer.buffer);
  const buffer = new Uint8Array(letters.length);
  for (let k = 0; k < letters.length; k++) buffer[k] = letters.charCodeAt(k);
  return { ...layer, buffer };
}

// `send` is given each move, and should see that `show` is called with the scene that answers it.
export function placeLab(el, { form, ...opening }, send) {
  const state = { form };
  let changed = () => {};
  const show = ({ scene, backdrop }) => {
    state.scene = decoded(scene);
    if (backdrop) state.backdrop = decoded(backdrop);
    changed();
  };
  show(opening);
  const model = {
    get: (name) => state[name],
    on: (_, listener) => (changed = listener),
    off: () => (changed = () => {}),
    send,
  };
  // The controls go back to the scene on show, and the lab is free to be moved again.
  const dropMoves = () => {
    model.send = changed; // which answers those that it had held back, too
    changed();
    model.send = send;
  };
  return { show, dropMoves, remove: window.courseLab.render({ model, el, late: SLOW }) };
}
