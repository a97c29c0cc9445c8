"""Every workaround for mmcv, mmengine and mmdet. Nothing else patches them."""
