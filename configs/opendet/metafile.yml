Collections:
- Name: OpenDet
  README: configs/opendet/README.md
Models:
- Name: faster-rcnn_r18_cosine_minivoc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r18_cosine_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Open-Set Object Detection
    Dataset: minivoc
    Metrics:
      WI: 4.8
      AOSE: 1162
      mAP_K: 15.4
      AP_U: 0.0
- Name: faster-rcnn_r18_opendet_minivoc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r18_opendet_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Open-Set Object Detection
    Dataset: minivoc
    Metrics:
      WI: 3.7
      AOSE: 754
      mAP_K: 17.2
      AP_U: 1.2
- Name: faster-rcnn_r18_opendet_mpd_minivoc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r18_opendet_mpd_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Open-Set Object Detection
    Dataset: minivoc
    Metrics:
      WI: 4.2
      AOSE: 805
      mAP_K: 15.8
      AP_U: 1.2
- Name: faster-rcnn_r18_opendet_tib_minivoc
  In Collection: OpenDet
  Config: configs/opendet/faster-rcnn_r18_opendet_tib_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Open-Set Object Detection
    Dataset: minivoc
    Metrics:
      WI: 4.0
      AOSE: 673
      mAP_K: 15.9
      AP_U: 1.4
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
