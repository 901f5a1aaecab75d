"""Reading a photographed table. ``reader`` takes a page through these steps:

1. ``grid`` finds the ruled tables, each as a ``Mesh`` (``mesh``);
2. ``cells`` straightens one, and cuts a picture of each cell;
3. ``network`` says, for each narrow frame of a picture, which symbol it shows;
4. ``texts`` finds what each cell may say, and ``evidence`` chooses, with the help of the cell's column;
5. ``words`` reads headings and names, if the ``ocr`` extra is installed.

``sheets`` then stacks the ``results`` under one row of headings, ``class_list`` puts the rows beside their students,
and ``writing`` saves them, with ``workbook`` for xlsx. ``as_digits`` and ``lettering`` serve ``read_digits``.
"""
