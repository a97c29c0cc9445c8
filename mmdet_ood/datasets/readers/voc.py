"""PASCAL VOC's XML files. Coordinates are taken as they stand."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from ...errors import UserError
from ..images import is_image
from .limits import MAX_LIST_BYTES, MAX_XML_BYTES, MAX_XML_DEPTH, blaming, read_bytes
from .locate import locate_images
from .records import Annotations, Box, ImageRecord, make_box, stated_size


def subfolder(folder: Path, name: str) -> Path | None:
    """Return the subfolder of that name, in any letter case."""
    return next((each for each in sorted(folder.iterdir()) if each.name.lower() == name and each.is_dir()), None)


def xml_files(root: Path) -> list[Path]:
    """Return the XML files in ``root/Annotations``, or else those in ``root``."""
    folder = subfolder(root, 'annotations') or root
    return sorted(each for each in folder.iterdir() if each.suffix.lower() == '.xml' and each.name[0] != '.')


def read_voc_folder(root: Path, image_dir: Path | None = None) -> Annotations:
    """Read every XML file of a folder."""
    return _read_files(xml_files(root), root, root, image_dir)


def read_voc_list(path: Path, image_dir: Path | None = None) -> Annotations:
    """Read the images named in ``<root>/ImageSets/Main/<split>.txt``."""
    if len(path.absolute().parents) < 3:
        raise UserError(f'{path}: a list of images belongs in <VOC folder>/ImageSets/Main.')
    root = path.absolute().parents[2]
    with blaming(path, 'the list, which must be UTF-8,'):
        lines = read_bytes(path, MAX_LIST_BYTES).decode('utf-8-sig').splitlines()
    by_stem = {file.stem: file for file in xml_files(root)}
    files = []
    for name in filter(None, map(str.strip, lines)):
        last_part = Path(name.replace('\\', '/').rpartition('/')[2])
        file = by_stem.get(last_part.name) or (by_stem.get(last_part.stem) if is_image(last_part) else None)
        if file is None:
            raise UserError(f'{path}: it lists {name!r}, which has no XML file in {root / "Annotations"}.')
        files.append(file)
    return _read_files(list(dict.fromkeys(files)), root, path, image_dir)


def _read_files(files: list[Path], root: Path, source: Path, image_dir: Path | None) -> Annotations:
    folder = image_dir or subfolder(root, 'jpegimages') or subfolder(root, 'images') or root
    names, contents = [], []
    for file in files:
        tree = parse_xml(file)
        # The XML file's own name pairs it with its image. <filename> goes stale when files are renamed.
        suffix = Path((tree.findtext('filename') or '').strip()).suffix
        names.append(file.stem + (suffix if is_image(Path('image' + suffix)) else '.jpg'))
        with blaming(file, '<size>'):
            size = stated_size(tree.findtext('size/width'), tree.findtext('size/height'))
        contents.append((size, [_read_box(file, *each) for each in enumerate(tree.findall('object'), 1)]))
    paths = locate_images(names, [folder], source)
    return Annotations([ImageRecord(path, *content) for path, content in zip(paths, contents, strict=True)])


def parse_xml(file: Path) -> Element:
    """Parse one annotation file, within the limits."""
    content = read_bytes(file, MAX_XML_BYTES)
    try:
        tree = fromstring(content)
    except DefusedXmlException as error:
        raise UserError(f'{file}: XML entities are not allowed in annotations.') from error
    except (ParseError, ValueError, LookupError) as error:
        raise UserError(f'{file}: the file is not valid XML in its stated encoding, or UTF-8: {error}.') from error
    if tree.find('/'.join('*' * MAX_XML_DEPTH)) is not None:
        raise UserError(f'{file}: the XML is nested more than {MAX_XML_DEPTH} deep.')
    if tree.tag != 'annotation':
        raise UserError(f'{file}: this is not a PASCAL VOC file: its root is <{tree.tag}>, not <annotation>.')
    return tree


def _read_box(file: Path, number: int, element: Element) -> Box:
    with blaming(file, f'object {number}'):
        corners = {side.tag: side.text for side in element.findall('bndbox/*')}
        ordered = [corners[tag] for tag in ('xmin', 'ymin', 'xmax', 'ymax')]
        return make_box(element.findtext('name'), ordered, difficult=element.findtext('difficult'))
