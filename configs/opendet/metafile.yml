Collections:
- Name: OpenDet
  README: configs/opendet/README.md
Models:
- Name: faster-rcnn_r18_cosine_minivoc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r18_cosine_minivoc.py
  Metadata:
    Training Data: minivoc
- Name: faster-rcnn_r18_opendet_minivoc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r18_opendet_minivoc.py
  Metadata:
    Training Data: minivoc
- Name: faster-rcnn_r18_opendet_mpd_minivoc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r18_opendet_mpd_minivoc.py
  Metadata:
    Training Data: minivoc
- Name: faster-rcnn_r18_opendet_tib_minivoc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r18_opendet_tib_minivoc.py
  Metadata:
    Training Data: minivoc
- Name: faster-rcnn_r50_cosine_voc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r50_cosine_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50_opendet_mpd_voc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r50_opendet_mpd_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50_opendet_tib_voc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r50_opendet_tib_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50_opendet_voc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r50_opendet_voc.py
  Metadata:
    Training Data: PASCAL VOC
