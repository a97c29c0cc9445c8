#!/usr/bin/env python
"""The same program as `mmdet-ood calibrate`."""

import sys

from mmdet_ood.cli import main

if __name__ == '__main__':
    sys.exit(main(command='calibrate'))
