"""A 3D picture or a film of one world, with its bodies."""

import io
import itertools
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from sandlot.errors import InputError, unknown
from sandlot.files import replacing
from sandlot.frames import Frames, Piece, corners, grain_radius
from sandlot.labels import COLOUR_MAP, label
from sandlot.ownership import FILM, SCALE_BAR_HEIGHT, SCALE_BAR_START
from sandlot.quantities import moves
from sandlot.raster import Canvas, Floats, eye_axes
from sandlot.results import FilePath, Results, row_of, source

SUPERSAMPLING = 2
DPI = 100
VIEW = (-60, 28)  # degrees: the azimuth and the elevation
WIDTHS = range(200, 4001)
FOOTER = 62  # pixels, for the time, the scale and the colour bar
COLOURS = {
    "fills": ("#dfb878", "#56b4e9", "#009e73", "#cc79a7"),
    "cloths": ("#e8793a", "#cc79a7", "#56b4e9"),
    "bodies": ("#c3ccd6", "#9fb0c2", "#d5cec2"),
}
PLANE_COLOUR = "#ffffff"
GLASS_OPACITY = 0.22
MOST_HIDDEN = 0.25  # bodies that hide a larger share of the grains and cloth are drawn as glass
SURROUNDINGS = 0.6  # how far the view follows a large body beyond the grains or cloth, by their size
FRAMES_SURVEYED = 5  # for the range of the colours, and for which bodies hide too much


def _values(piece: Piece, name: str) -> Floats | None:
    if name == "height" and piece.fields:
        return piece.points[:, 2]
    values = piece.fields.get("velocity" if name == "speed" else name)
    if values is None:
        return None
    return np.asarray(np.linalg.norm(values.astype(float), axis=1) if name == "speed" else values, float)


def save_png(figure: Figure, path: Path) -> None:
    """At the figure's own size, which `savefig` would change by the user's matplotlibrc."""
    FigureCanvasAgg(figure).print_png(path)  # type: ignore[no-untyped-call]


class _Picture(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows this even before pyplot has drawn anything."""
        self.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


class Studio:
    """One camera and one colour scale for all the frames of a world."""

    def __init__(
        self, frames: Frames, colour: str | None, view: tuple[float, float], width: int, cut: bool
    ) -> None:
        if width not in WIDTHS:
            raise InputError(f"a width of {width} pixels is outside {WIDTHS[0]} to {WIDTHS[-1]}")
        self.frames, self.colour, self.cut, self.width = frames, colour, cut, width
        self.radii = {
            g: grain_radius(node, frames.world) for g, node in frames.matter.items() if g.startswith("fills/")
        }
        self.plain = {"cloths"} if colour == "auto" else set()  # the kinds that keep their own colour
        if colour == "auto":
            self.colour = "speed" if self.radii else None
        chosen = np.unique(np.linspace(0, len(frames.times) - 1, FRAMES_SURVEYED).round().astype(int))
        survey = [frames.pieces(frame) for frame in chosen]
        self._aim(view, survey)
        self.scale = self._colour_scale(survey)
        moving = {
            name for name, node in frames.bodies.items() if moves(node, row_of(frames.tree, frames.world))
        }
        self.glass = set().union(*(self._hiding(pieces, moving) for pieces in survey))

    def _aim(self, view: tuple[float, float], survey: list[list[Piece]]) -> None:
        self.axes = eye_axes(view)
        shown = [piece.points for pieces in survey for piece in pieces]
        lower, upper = focus = self.frames.focus
        reach = SURROUNDINGS * (upper - lower).max()
        seen = np.concatenate([*shown, corners(focus)]).clip(lower - reach, upper + reach) @ self.axes
        size = np.ptp(seen, axis=0)[:2] + 2 * max(self.radii.values(), default=0)
        size = np.maximum(size * 1.04, 1e-9)
        self.height = round(self.width * np.clip(size[1] / size[0], 0.35, 0.75))
        self.zoom = min(self.width / size[0], self.height / size[1])  # pixels a metre
        self.centre = (seen.min(axis=0) + seen.max(axis=0)) / 2

    def _colour_scale(self, survey: list[list[Piece]]) -> ScalarMappable | None:
        if self.colour is None or not self.frames.matter:
            return None
        found = [
            each
            for pieces in survey
            for piece in pieces
            if piece.kind not in self.plain and (each := _values(piece, self.colour)) is not None
        ]
        scalars = {name for piece in survey[0] for name, values in piece.fields.items() if values.ndim == 1}
        choices = ["speed", "height", *sorted(scalars - {"point"})]
        if self.colour not in choices:
            raise unknown(source(self.frames.tree), "colour", self.colour, choices)
        values = np.concatenate(found)
        low, high = np.percentile(values, [0.5, 99.5]) if len(values) else (0, 0)
        low = 0 if self.colour != "height" and low > 0 else low
        return ScalarMappable(Normalize(low, high if high > low else low + 1), COLOUR_MAP)

    def _projected(self, points: Floats, sampling: float) -> Floats:
        return np.asarray(
            ((points @ self.axes - self.centre) * self.zoom + [self.width / 2, self.height / 2, 0]) * sampling
        )

    def _draw(self, pieces: list[Piece], names: set[str], sampling: float) -> Canvas:
        canvas = Canvas(int(self.width * sampling), int(self.height * sampling))
        palettes = {kind: itertools.cycle(colours) for kind, colours in COLOURS.items()}
        for piece in pieces:
            own = PLANE_COLOUR if self.frames.is_plane(piece.name) else next(palettes[piece.kind])
            if piece.name not in names:
                continue
            colours = np.broadcast_to(to_rgb(own), piece.points.shape)
            values = _values(piece, self.colour) if self.colour and piece.kind not in self.plain else None
            if self.scale and values is not None:
                colours = self.scale.to_rgba(values)[:, :3]
            points = self._projected(piece.points, sampling)
            if piece.kind != "fills":
                triangles = self.frames.from_the_open_side(piece, -self.axes[:, 2])
                canvas.triangles(points[triangles], colours[triangles].mean(axis=1))
                continue
            side = np.sign(self.axes[1, 2]) or 1  # of y, as seen from the eye
            kept = (
                side * (piece.points[:, 1] - self.frames.focus[:, 1].mean()) > 0 if self.cut else slice(None)
            )
            canvas.spheres(
                points[kept], 1.15 * self.radii[f"fills/{piece.name}"] * self.zoom * sampling, colours[kept]
            )
        return canvas

    def _hiding(self, pieces: list[Piece], moving: set[str]) -> set[str]:
        """The bodies that hide the grains and cloth or, without those, the other bodies; and the fixed ones
        that hide a moving body's part in the open. The worst go first, until enough shows past the rest."""
        sampling = 160 / self.width
        solids = {piece.name for piece in pieces if piece.kind == "bodies"}
        depths = {name: self._draw(pieces, {name}, sampling).depth for name in solids}
        matter = self._draw(pieces, {piece.name for piece in pieces} - solids, sampling).depth
        # A grain is drawn larger than it is, and so shows through the wall that it touches.
        bulge = max(1.15 * max(self.radii.values(), default=0) * self.zoom * sampling, 0.8)
        subjects = [(matter + bulge, solids)]
        for name in sorted(solids):
            if not self.frames.is_plane(name) and (name in moving or not self.frames.matter):
                covers = solids - (moving if self.frames.matter else {name})
                subjects.append((np.where(depths[name] < matter, depths[name], np.inf), covers))
        hiding: set[str] = set()
        for depth, covers in subjects:
            seen = np.isfinite(depth)
            hidden = {name: depths[name][seen] < depth[seen] for name in sorted(covers - hiding)}
            while np.any(list(hidden.values()), axis=0).sum() > MOST_HIDDEN * seen.sum():
                hiding.add(worst := max(hidden, key=lambda name: hidden[name].sum()))
                del hidden[worst]
        return hiding

    def image(self, frame: int) -> NDArray[np.float32]:
        pieces = self.frames.pieces(frame)
        canvas = self._draw(pieces, {piece.name for piece in pieces} - self.glass, SUPERSAMPLING)
        canvas.shade_hollows(self.width * SUPERSAMPLING // 30)
        for name in sorted(self.glass):
            canvas.glaze(self._draw(pieces, {name}, SUPERSAMPLING), GLASS_OPACITY)
        return canvas.image(SUPERSAMPLING)

    def figure(self, frame: int) -> Figure:
        figure = _Picture((self.width / DPI, (self.height + FOOTER) / DPI), DPI, facecolor="white")
        FigureCanvasAgg(figure)
        pixel = 1 / (self.height + FOOTER)
        axes = figure.add_axes((0, FOOTER * pixel, 1, 1 - FOOTER * pixel))
        axes.imshow(self.image(frame), aspect="auto", origin="upper")
        axes.set_axis_off()
        text: dict[str, Any] = {"fontsize": 9, "va": "center", "color": "#222222"}
        figure.text(
            0.03, 46 * pixel, f"world {self.frames.world}, t = {self.frames.times[frame]:g} s", **text
        )
        length = 10 ** np.floor(np.log10(0.2 * self.width / self.zoom))
        length *= max(step for step in (1, 2, 5) if step * length * self.zoom <= 0.2001 * self.width)
        end = SCALE_BAR_START + length * self.zoom / self.width
        level = SCALE_BAR_HEIGHT * pixel
        figure.add_artist(
            mpl.lines.Line2D([SCALE_BAR_START, end], [level] * 2, color="#222222", solid_capstyle="butt")
        )
        figure.text(end + 0.015, level, f"{length * 1e3:g} mm" if length < 1 else f"{length:g} m", **text)
        if self.scale and self.colour:
            bar = figure.colorbar(
                self.scale, figure.add_axes((0.56, 44 * pixel, 0.39, 9 * pixel)), orientation="horizontal"
            )
            bar.set_label(
                label(self.colour.replace("_", " "), self._units(self.colour)), fontsize=9, labelpad=2
            )
            bar.ax.tick_params(labelsize=8)
            bar.ax.locator_params(nbins=5)
        return figure

    def _units(self, colour: str) -> str:
        name = {"speed": "velocity", "height": "position"}.get(colour, colour)
        stored = (self.frames.stored(group) for group in self.frames.matter)
        return str(next(node[name].attrs["units"] for node in stored if name in node))


def picture(
    results: Results,
    world: int | None = None,
    time: float | None = None,
    *,
    colour: str | None = "auto",
    view: tuple[float, float] = VIEW,
    width: int = 720,
    cut: bool = False,
) -> Figure:
    """The frame nearest to `time`; by default, the last of the first world that has frames.

    `colour` is "speed", "height", a number that the frames hold, or None; "auto" is the speed for grains, and
    None for cloth, whose folds then show best. `view` is the eye's azimuth from +x and its elevation. `cut`
    leaves out the grains on the near side of their middle in y.
    """
    frames = Frames(results, world)
    frame = frames.frame_at(time)
    return Studio(frames, colour, view, width, cut).figure(frame)


def _save_film(studio: Studio, path: Path) -> None:
    def still(frame: int) -> Image.Image:
        canvas = FigureCanvasAgg(studio.figure(frame))
        canvas.draw()  # type: ignore[no-untyped-call]
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]

    # One palette serves all frames, so that what rests does not flicker.
    count = len(studio.frames.times)
    palette = still(count // 2).quantize(256, kmeans=1)
    stills = (still(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in range(count))
    next(stills).save(path, save_all=True, append_images=stills, duration=100, loop=0)


def film(
    results: Results,
    path: FilePath,
    world: int | None = None,
    *,
    colour: str | None = "auto",
    view: tuple[float, float] = VIEW,
    width: int = 560,
    cut: bool = False,
) -> Path:
    """Writes every frame of the world as a GIF, at 10 a second. The options are those of `picture`."""
    if Path(path).suffix.lower() != ".gif":
        raise InputError(f"{path}: a film is a GIF; name it *.gif")
    frames = Frames(results, world)
    with replacing(path, FILM, frames.tree) as draft:
        _save_film(Studio(frames, colour, view, width, cut), draft)
    return Path(path)
