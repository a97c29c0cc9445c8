from .base import MethodNeck, NeckOutput
from .mpd import MPDNeck
from .tib import TIBNeck

__all__ = ['MPDNeck', 'MethodNeck', 'NeckOutput', 'TIBNeck']
