from .base import MethodNeck, NeckOutput
from .mpd import MPDNeck

__all__ = ['MPDNeck', 'MethodNeck', 'NeckOutput']
