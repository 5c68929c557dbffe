// Stands in for the kernel: answers each move of a lab with the nearest recorded scene.

window.replayLab = (id, { form, first, scenes, backdrops }) => {
  const decoded = (layer) => ({
    ...layer,
    buffer: Uint8Array.from(atob(layer.buffer), (c) => c.charCodeAt(0)),
  });
  const state = { form };
  const grounds = [];
  const choose = (scene) => {
    state.scene = decoded(scene);
    state.backdrop = grounds[scene.backdrop] ??= decoded(JSON.parse(backdrops[scene.backdrop]));
  };
  const distance = (scene, wanted) => {
    const ranges = scene.panels.find((panel) => panel.handle);
    const gaps = Object.entries(wanted).flatMap(([name, at]) => {
      const own = scene.positions[name];
      return Array.isArray(at)
        ? [ranges.x, ranges.y].map(([a, b], k) => (at[k] - own[k]) / (b - a))
        : at - own;
    });
    return Math.hypot(...gaps);
  };
  let changed = () => {};
  const model = {
    get: (name) => state[name],
    on: (_, listener) => (changed = listener),
    send: ({ positions }) => {
      const wanted = { ...state.scene.positions, ...positions };
      choose(scenes.reduce((a, b) => (distance(b, wanted) < distance(a, wanted) ? b : a)));
      queueMicrotask(changed);
    },
  };
  choose(scenes[first]);
  const el = document.getElementById(id);
  el.replaceChildren();
  window.courseLab.render({ model, el });
};
