"""mmengine and mmcv require ``opencv-python``, which needs display libraries that servers lack."""

from ..errors import UserError


def require_opencv() -> None:
    """Import OpenCV, or say how to repair it. Also depending on the headless wheel would not help."""
    try:
        import cv2  # noqa: F401
    except ImportError as error:
        raise UserError(
            f'OpenCV cannot be imported: {error}\nOn a server with no display, use its headless build:\n'
            '  pip uninstall -y opencv-python\n  pip install --force-reinstall --no-deps opencv-python-headless'
        ) from error
