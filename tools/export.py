#!/usr/bin/env python
"""The same program as `mmdet-ood export`."""

import sys

from mmdet_ood.cli import main

if __name__ == '__main__':
    sys.exit(main(command='export'))
