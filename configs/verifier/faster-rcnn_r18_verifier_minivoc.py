# The plain detector with the scorer that measures best. With --data, it is the place to start on your own data.
_base_ = '../baseline/faster-rcnn_r18_minivoc.py'

scorer = dict(type='verifier')
